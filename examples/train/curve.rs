//! Draws the losses as an SVG.

use std::error::Error;

use plotters::prelude::*;
use tenshape::prelude::{Axis, Dyn, Tensor, shape};

/// The training loss and the test loss of each epoch.
pub type Losses = Tensor<f32, shape![Dyn, 2]>;

const LINES: [(&str, RGBColor); 2] = [("training", RGBColor(0, 114, 178)), ("test", RGBColor(213, 94, 0))];

/// Plots both losses on a logarithmic scale, which leaves out any that is zero or not finite.
pub fn svg(losses: &Losses) -> Result<String, Box<dyn Error>> {
    let shown = || losses.iter().filter(|loss| loss.is_normal()).copied();
    let (least, most) = (shown().fold(0.1, f32::min), shown().fold(1.0, f32::max));
    let (mut text, font) = (String::new(), ("sans-serif", 16));
    {
        let area = SVGBackend::with_string(&mut text, (640, 400)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(1..losses.dims()[0].max(2), (least / 1.5..most * 1.5).log_scale())?;
        chart
            .configure_mesh()
            .x_desc("epoch")
            .y_desc("cross-entropy")
            .label_style(font)
            .light_line_style(TRANSPARENT)
            .draw()?;
        for ((name, colour), line) in LINES.into_iter().zip(losses.unstack(Axis::<1>)) {
            let style = colour.stroke_width(2);
            let points = (1..).zip(line.to_vec()).filter(|(_, loss)| loss.is_normal());
            let drawn = chart.draw_series(LineSeries::new(points, style.filled()).point_size(2))?;
            drawn.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::UpperRight)
            .label_font(font)
            .background_style(WHITE)
            .draw()?;
        area.present()?;
    }
    Ok(text)
}
