//! A bar for each workload's speed-up on the fastest peer.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

const AHEAD: RGBColor = RGBColor(0x1b, 0x6c, 0xa8);
const BEHIND: RGBColor = RGBColor(0xc8, 0x5a, 0x19);

/// Writes an SVG file. The axis is logarithmic, so that twice as fast and half as fast look alike.
pub fn draw(file: &Path, title: &str, speed_ups: &[(&str, f64)]) -> Result<()> {
    let count = speed_ups.len() as i32;
    let area = SVGBackend::new(file, (760, 90 + 20 * count as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    let (low, high) = speed_ups.iter().fold((-1f64, 1f64), |(low, high), (_, ratio)| {
        (low.min(ratio.log2().floor()), high.max(ratio.log2() + 0.3))
    });
    let mut chart = ChartBuilder::on(&area)
        .caption(title, ("sans-serif", 19))
        .margin(10)
        .x_label_area_size(40)
        .y_label_area_size(130)
        .build_cartesian_2d(low..high, (0..count - 1).into_segmented())?;
    let name = |row: &SegmentValue<i32>| match row {
        SegmentValue::CenterOf(row) => speed_ups[(count - 1 - row) as usize].0.to_owned(),
        _ => String::new(),
    };
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_labels((high - low) as usize + 1)
        .x_label_formatter(&|doublings| format!("{}x", doublings.exp2()))
        .x_desc("the fastest peer's time over tenshape's")
        .y_labels(speed_ups.len())
        .y_label_formatter(&name)
        .draw()?;
    for (row, &(_, ratio)) in (0..).zip(speed_ups.iter().rev()) {
        let corners = [(0.0, SegmentValue::Exact(row)), (ratio.log2(), SegmentValue::Exact(row + 1))];
        let mut bar = Rectangle::new(corners, if ratio < 1.0 { BEHIND } else { AHEAD }.filled());
        bar.set_margin(3, 3, 0, 0);
        chart.draw_series([bar])?;
        let end = EmptyElement::at((ratio.log2().max(0.0), SegmentValue::CenterOf(row)));
        chart.draw_series([end + Text::new(format!("{ratio:.2}"), (4, -5), ("sans-serif", 14))])?;
    }
    Ok(area.present()?)
}
