//! Decides which elements of a literal go into a table, and which the compiler must see as expressions.

use std::collections::HashMap;

use proc_macro2::TokenTree;

use super::constant::{Constant, Value};
use super::parse::Element;
use super::typing::Typing;

/// Up to this many constants stay among the expressions, which gives a small literal straight-line code.
const FEW: usize = 16;

/// For each element, whether it goes into the table.
pub fn in_table(elements: &[&Element], typing: &Typing<'_>) -> Vec<bool> {
    let mut marks: Vec<bool> = elements.iter().map(|element| element.constant.is_some()).collect();
    if let Typing::Inferred = typing {
        leave_witnesses(elements, &mut marks);
    }
    if marks.contains(&false) && marks.iter().filter(|&&marked| marked).count() <= FEW {
        marks.fill(false);
    }
    marks
}

/// With no prefix the compiler finds the dtype, and checks that each constant suits it. The least and the greatest
/// of each kind and suffix tell it all that the others would.
fn leave_witnesses(elements: &[&Element], marks: &mut [bool]) {
    let mut extremes = HashMap::new();
    for (position, element) in elements.iter().enumerate() {
        let Some(constant) = &element.constant else { continue };
        if depends_on_dtype(element, constant) {
            marks[position] = false;
            continue;
        }
        let here = (size(&constant.value), position);
        let [least, greatest] = extremes.entry((constant.value.kind(), constant.suffix)).or_insert([here; 2]);
        (*least, *greatest) = (here.min(*least), here.max(*greatest));
    }
    extremes.into_values().flatten().for_each(|(_, position)| marks[position] = false);
}

/// Whether it is arithmetic that may overflow on the way, in a dtype that holds its result.
fn depends_on_dtype(element: &Element, constant: &Constant) -> bool {
    let is_lone = matches!(element.tokens[..], [TokenTree::Literal(_)] | [_, TokenTree::Literal(_)]);
    match constant.value {
        Value::Integer(_) => !is_lone,
        Value::Float(x) => !is_lone && x.single.is_none(),
        _ => false,
    }
}

/// Orders integers by value, and other numbers by their larger finite part, whose bits sort as it does.
fn size(value: &Value) -> i128 {
    if let Value::Integer(x) = *value {
        return x;
    }
    let finite = value.parts().into_iter().filter_map(|part| part.double).filter(|x| x.is_finite());
    finite.fold(0.0, |most, x| x.abs().max(most)).to_bits().into()
}
