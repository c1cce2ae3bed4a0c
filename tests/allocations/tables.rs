//! A table of text takes the memory of its result, whatever the size of the file.

use tenshape::prelude::*;
use tenshape::{ErrorKind, TextFormat};

use crate::counter::{tally, within};

#[test]
fn memory_is_linear_in_the_result() {
    const ROWS: usize = 20_000;
    let text = format!("1.5,{}\n# a comment\n", "text".repeat(25)).repeat(ROWS);
    let format = TextFormat::new().columns([0]);
    let read = || Tensor::<f64, shape![Dyn]>::read_txt(text.as_bytes(), &format);
    let (x, used) = tally(read);
    assert_eq!(x.unwrap().len(), ROWS);
    assert!(used.peak_bytes < (3 * 8 * ROWS + 100_000) as isize && used.allocations < 100, "{used:?}");
    assert!(used.live_bytes() < (8 * ROWS + 1000) as isize, "{used:?}");
    assert_eq!(within(200_000, read).unwrap_err().kind(), ErrorKind::Memory);
}
