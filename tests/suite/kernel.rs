//! Users' own elementwise functions.

use std::panic::catch_unwind;

use regex::Regex;
use tenshape::prelude::*;

use crate::common::{assert_same, cases, tensor_of};

/// TensorFlow.js's `staticRegexReplace`.
struct StaticRegexReplace {
    pattern: Regex,
    rewrite: String,
    global: bool,
}

impl UnaryKernel<String> for StaticRegexReplace {
    type Output = String;

    fn call(&self, text: &String) -> String {
        self.pattern.replacen(text, usize::from(!self.global), &self.rewrite).into_owned()
    }
}

#[test]
fn a_string_kernel_matches_tensorflow_js() {
    let mut cases = cases("unary_tfjs");
    cases.retain(|case| case.text("op") == "static_regex_replace");
    assert_eq!(cases.len(), 10);
    for case in cases {
        let attributes = &case["attrs"];
        let kernel = StaticRegexReplace {
            pattern: Regex::new(attributes["pattern"].as_str().unwrap()).unwrap(),
            rewrite: attributes["rewrite"].as_str().unwrap().to_owned(),
            global: attributes["global"].as_bool().unwrap(),
        };
        assert_same(
            &tensor_of::<String>(&case["input"]).apply(&kernel),
            &tensor_of(&case["expected"]),
            &case,
        );
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn a_panic_on_any_thread_reaches_the_caller() {
    struct FailsAt(i32);

    impl UnaryKernel<i32> for FailsAt {
        type Output = String;

        fn call(&self, &x: &i32) -> String {
            assert!(x != self.0, "refused");
            x.to_string()
        }
    }

    let x = Tensor::from_fn([40_000], |[i]| i as i32);
    for failing in [0, 39_999] {
        let panic = catch_unwind(|| x.apply(&FailsAt(failing))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"refused"));
    }
}
