//! The gradient of a recurrent network that loops over the rows of its input, at two lengths.

use anyhow::Result;
use tenshape::prelude::*;

use crate::settings::Settings;
use crate::table::{Table, Targets, figure};
use crate::timing::{Turn, best_of, race};

const WIDTH: usize = 64;
const LENGTHS: [usize; 2] = [400, 4000];

fn gradient(rows: usize) -> impl FnMut() -> f32 {
    let generator = &mut Generator::new(0);
    let params = (
        Tensor::<f32, _>::normal([rows, WIDTH], 0.0, 1.0, generator),
        Tensor::<f32, _>::normal([WIDTH, WIDTH], 0.0, 0.1, generator),
    );
    move || {
        let (loss, _) = value_and_grad(&params, |(x, weight)| {
            let (mut state, mut total) = (x.slice(s![0]), x.slice(s![0]));
            for i in 1..rows {
                state = (state.matmul(weight) + x.slice(s![i])).tanh();
                total += &state;
            }
            total.sum()
        });
        loss.item()
    }
}

pub fn measure(settings: &Settings, table: &mut Table, targets: &mut Targets) -> Result<()> {
    let mut turns = LENGTHS.map(|rows| -> Turn<'_> {
        let mut call = gradient(rows);
        Box::new(move |length| Ok(best_of(length, &mut call)))
    });
    let times = race(&mut turns, settings)?;
    for (rows, time) in LENGTHS.into_iter().zip(&times) {
        table.row([
            format!("loop over {rows} rows, tenshape"),
            figure(time * 1e3),
            figure(1.0),
            figure(None),
        ]);
    }
    targets.at_most("loop over 4,000 rows, time over that of 400", 25.0, Some(times[1] / times[0]));
    Ok(())
}
