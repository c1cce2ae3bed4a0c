//! The pattern of `rearrange!`, in einops' grammar.

use super::repeated;

pub const ELLIPSIS: &str = "...";

/// With the axes of `...`, this many stay within what a layout can hold.
const MAX_NAMES: usize = 32;

/// What the pattern says of one axis of a tensor, or of several.
#[derive(Debug, PartialEq)]
pub enum Item {
    /// `...` outside parentheses.
    Rest,
    /// The factors of one axis: a single one for a bare name, and none for `1` or `()`.
    Group(Vec<String>),
}

#[derive(Debug, PartialEq)]
pub struct Sides {
    pub input: Vec<Item>,
    pub output: Vec<Item>,
}

pub fn names(side: &[Item]) -> Vec<&str> {
    let names = side.iter().flat_map(|item| match item {
        Item::Rest => vec![ELLIPSIS],
        Item::Group(names) => names.iter().map(String::as_str).collect(),
    });
    names.collect()
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn side(text: &str) -> Result<Vec<Item>, String> {
    let spaced = text.replace('(', " ( ").replace(')', " ) ").replace(ELLIPSIS, " ... ");
    let (mut items, mut open) = (Vec::new(), None);
    for word in spaced.split_whitespace() {
        match (word, &mut open) {
            ("(", None) => open = Some(Vec::new()),
            ("(", Some(_)) => return Err("parentheses are nested".to_owned()),
            (")", _) => items.push(Item::Group(open.take().ok_or("a `)` closes nothing")?)),
            ("1", None) => items.push(Item::Group(Vec::new())),
            ("1", Some(_)) => {}
            (ELLIPSIS, None) => items.push(Item::Rest),
            _ if word.parse::<u128>().is_ok() => {
                return Err(format!("`{word}` needs a name: write `n` there, and pass `n = {word}`"));
            }
            _ if word != ELLIPSIS && !is_name(word) => {
                return Err(format!(
                    "`{word}` is not an axis: write names, `1` or `...`, with spaces between"
                ));
            }
            (_, None) => items.push(Item::Group(vec![word.to_owned()])),
            (_, Some(group)) => group.push(word.to_owned()),
        }
    }
    if open.is_some() { Err("a `(` is never closed".to_owned()) } else { Ok(items) }
}

pub fn parse(text: &str) -> Result<Sides, String> {
    let [input, output] = text.split("->").collect::<Vec<_>>()[..] else {
        return Err("there must be exactly one `->`".to_owned());
    };
    let (input, output) = (side(input)?, side(output)?);
    if input.iter().any(|item| matches!(item, Item::Group(names) if names.contains(&ELLIPSIS.to_owned()))) {
        return Err("`...` can be in parentheses only on the right".to_owned());
    }
    let (left, right) = (names(&input), names(&output));
    if left.len() > MAX_NAMES {
        return Err(format!("there are {} axes, and the limit is {MAX_NAMES}", left.len()));
    }
    for (place, own, other) in [("right", &right, &left), ("left", &left, &right)] {
        if let Some(name) = repeated(own) {
            return Err(format!("`{name}` is on the {place} twice"));
        }
        if let Some(name) = own.iter().find(|name| !other.contains(name)) {
            return Err(format!("`{name}` is only on the {place}"));
        }
    }
    Ok(Sides { input, output })
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn spaces_and_ones_mean_nothing_in_a_group() {
        assert_eq!(
            parse("a(b 1 c)()...->(...a)b c").unwrap(),
            parse("a (b c) 1 ... -> (... a) b c").unwrap()
        );
    }

    #[test]
    fn each_fault_is_named() {
        let many: String = (0..33).map(|axis| format!("a{axis} ")).collect();
        for (text, fault) in [
            ("a b", "exactly one `->`"),
            ("a -> a -> a", "exactly one `->`"),
            ("a b -> a", "`b` is only on the left"),
            ("a -> a ...", "`...` is only on the right"),
            ("a a -> a", "`a` is on the left twice"),
            ("... -> ... ...", "`...` is on the right twice"),
            ("(a (b c)) -> a b c", "nested"),
            ("(a b -> a b", "never closed"),
            ("a b) -> a b", "closes nothing"),
            ("(a ...) -> a ...", "only on the right"),
            ("(a 2) -> a 2", "`2` needs a name"),
            ("a, b -> b, a", "`a,` is not an axis"),
            ("_ a -> a", "`_` is not an axis"),
            (&format!("{many} -> {many}"), "there are 33 axes"),
        ] {
            assert!(parse(text).unwrap_err().contains(fault), "{text}");
        }
    }
}
