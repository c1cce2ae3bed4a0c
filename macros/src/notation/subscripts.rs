//! The pattern of `einsum!`.

use super::repeated;

/// What stands for `...` in a parsed term.
pub const ELLIPSIS: char = '.';

/// A term for each operand and one for the result, without spaces.
#[derive(Debug, PartialEq)]
pub struct Subscripts {
    pub inputs: Vec<String>,
    pub output: String,
}

fn term(text: &str) -> Result<String, String> {
    let pieces: Vec<String> = text.split("...").map(|piece| piece.split_whitespace().collect()).collect();
    if pieces.len() > 2 {
        return Err(format!("`{}` has more than one `...`", text.trim()));
    }
    match pieces.concat().chars().find(|label| !label.is_ascii_alphabetic()) {
        Some(other) => Err(format!("`{other}` is not an axis: write one ASCII letter for each, or `...`")),
        None => Ok(pieces.join(&ELLIPSIS.to_string())),
    }
}

/// NumPy's rule: `...`, and then the letters that occur once, in ASCII order.
fn implicit_output(all: &str) -> String {
    let once = ('A'..='z').filter(|&label| all.matches(label).count() == 1);
    all.contains(ELLIPSIS).then_some(ELLIPSIS).into_iter().chain(once).collect()
}

pub fn parse(text: &str) -> Result<Subscripts, String> {
    let (inputs, output) = text.split_once("->").map_or((text, None), |(left, right)| (left, Some(right)));
    if output.is_some_and(|output| output.contains("->")) {
        return Err("there is more than one `->`".to_owned());
    }
    let inputs: Vec<String> = inputs.split(',').map(term).collect::<Result<_, _>>()?;
    let all = inputs.concat();
    let output = output.map_or_else(|| Ok(implicit_output(&all)), term)?;
    if let Some(label) = repeated(output.as_bytes()) {
        return Err(format!("the output has `{}` twice", char::from(*label)));
    }
    match output.chars().find(|&label| !all.contains(label)) {
        Some(ELLIPSIS) => Err("the output has `...`, but no input does".to_owned()),
        Some(label) => Err(format!("the output has `{label}`, but no input does")),
        None => Ok(Subscripts { inputs, output }),
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn an_implicit_output_follows_numpy() {
        for (text, output) in [("ij,jk", "ik"), ("ba", "ab"), ("aB", "Ba"), ("ii", ""), ("j ... i", ".ij")] {
            assert_eq!(parse(text).unwrap().output, output, "{text}");
        }
    }

    #[test]
    fn each_fault_is_named() {
        for (text, fault) in [
            ("ij->k", "the output has `k`, but no input does"),
            ("i->ii", "the output has `i` twice"),
            ("i->...i", "the output has `...`"),
            ("i->i->i", "more than one `->`"),
            ("...i...->i", "more than one `...`"),
            ("i..j", "`.` is not an axis"),
            ("i. ..j", "`.` is not an axis"),
            ("i1", "`1` is not an axis"),
            ("ij-i", "`-` is not an axis"),
            ("i,j->i,j", "`,` is not an axis"),
        ] {
            assert!(parse(text).unwrap_err().contains(fault), "{text}");
        }
    }
}
