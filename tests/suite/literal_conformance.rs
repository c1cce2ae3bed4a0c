//! Compiles the valid cases of `literals.jsonl`. The macro crate's own tests cover the faulty ones.

use serde_json::Value;
use tenshape::{Shape, Tensor, tensor};

use crate::common::{Case, Recorded, cases, dims};

fn leaves(nested: &Value) -> Vec<&Value> {
    nested.as_array().map_or_else(|| vec![nested], |items| items.iter().flat_map(leaves).collect())
}

fn check<T: Recorded>(case: Option<Case>, source: &str, built: &Tensor<T, impl Shape>) {
    let case = case.unwrap_or_else(|| panic!("{source} is not in the data"));
    let literal: Value = serde_json::from_str(case.text("literal")).unwrap();
    assert_eq!(serde_json::from_str::<Value>(source).unwrap(), literal, "{case} is not the next in the list");
    let leaves = leaves(&literal);
    let is_integers = !leaves.is_empty() && leaves.iter().all(|leaf| leaf.is_i64());
    assert_eq!(T::NAME, if is_integers { "i32" } else { case.text("dtype") }, "{case}");
    assert_eq!(built.dims()[..], dims(&case["shape"]), "{case}");
    assert!(built.iter().cloned().eq(leaves.into_iter().map(T::from_json)), "{case}");
}

#[test]
fn every_valid_case_has_its_shape_dtype_and_elements() {
    let is_valid = |case: &Case| !case.has("error") && !case.has("quirk") && !dims(&case["shape"]).is_empty();
    let mut valid = cases("literals").into_iter().filter(is_valid);
    macro_rules! check_in_order {
        ($([$($inside:tt)*])+) => {
            // `stringify!` may put a space after a minus sign, which JSON forbids.
            $(check(valid.next(), &stringify!([$($inside)*]).replace(['\n', ' '], ""), &tensor![$($inside)*]);)+
        };
    }
    check_in_order! {
        [71,47,48,1]
        [13.5,19.5,2.5]
        [true,false]
        ["bc","é","é","a"]
        [0.5,3.5,-21.5,16.5]
        []
        [[5,54,91],[10,63,75],[37,28,47],[54,5,79]]
        [[40.5,-22.5]]
        [[false],[false],[true],[true]]
        [["a","é","é"],["é","a",""],["bc","a","é"],["é","é",""]]
        [[-38.5,4.5,-32.5],[-7.5,15.5,-35.5],[34.5,0.5,27.5]]
        [[],[],[]]
        [[]]
        [[[19,7,51],[71,36,64],[6,15,93]],[[-7,59,90],[23,50,-4],[-5,85,27]],[[78,-4,17],[-9,69,30],[44,67,54]]]
        [[[28.5],[37.5],[-2.5]],[[19.5],[36.5],[-26.5]],[[9.5],[-34.5],[38.5]],[[-5.5],[29.5],[10.5]]]
        [[[false],[true],[false]],[[true],[true],[true]],[[true],[false],[true]],[[false],[true],[false]]]
        [[["","a"]],[["","é"]]]
        [[[-33.5,6.5,-1.5],[34.5,26.5,36.5],[-38.5,-9.5,-29.5],[14.5,-23.5,15.5]]]
        [[[],[]],[[],[]],[[],[]]]
        [[[]]]
        [[[[91]]]]
        [[[[-24.5,-17.5],[22.5,19.5]],[[-15.5,37.5],[18.5,3.5]]]]
        [[[[true]],[[true]]],[[[true]],[[true]]]]
        [[[["bc","a"],["bc","bc"]]]]
        [[[[16.5],[28.5]],[[29.5],[30.5]]],[[[-37.5],[34.5]],[[-4.5],[16.5]]]]
        [[[[],[]]],[[[],[]]]]
        [[[[]],[[]]]]
        [[[[[97],[78]]],[[[68],[46]]]],[[[[21],[58]]],[[[44],[13]]]]]
        [[[[[-12.5],[-21.5]],[[36.5],[-8.5]]],[[[22.5],[-9.5]],[[-11.5],[9.5]]]]]
        [[[[[true],[true]]]]]
        [[[[["é","é"],["bc","a"]]]]]
        [[[[[19.5,10.5],[-11.5,22.5]],[[-36.5,-21.5],[-13.5,23.5]]]]]
        [[[[[]]],[[[]]]]]
        [[[[[]],[[]]]],[[[[]],[[]]]]]
        [[[[[[61,71]]]]],[[[[[27,62]]]]]]
        [[[[[[-10.5]],[[26.5]]]]]]
        [[[[[[false],[true]],[[true],[true]]]],[[[[true],[false]],[[false],[false]]]]]]
        [[[[[["a","bc"]]]],[[[["bc",""]]]]]]
        [[[[[[23.5,3.5]],[[31.5,34.5]]],[[[-13.5,7.5]],[[-3.5,36.5]]]],[[[[14.5,37.5]],[[-25.5,-23.5]]],[[[7.5,31.5]],[[35.5,-39.5]]]]]]
        [[[[[[],[]],[[],[]]]]]]
        [[[[[[]],[[]]],[[[]],[[]]]],[[[[]],[[]]],[[[]],[[]]]]],[[[[[]],[[]]],[[[]],[[]]]],[[[[]],[[]]],[[[]],[[]]]]]]
    }
    assert_eq!(valid.next().map(|case| case.to_string()), None, "a case is missing from the list");
}
