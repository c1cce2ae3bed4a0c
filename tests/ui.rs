//! Each case in `ui-tests/` is one mistake, and its `.stderr` is the one error that a user sees.
//!
//! `TRYBUILD=overwrite cargo test --test ui` rewrites the `.stderr` files; read them as prose afterwards.

// trybuild checks the cases in a debug build of its own, so a release build would only repeat that.
#![cfg(debug_assertions)]

use std::fs;
use std::path::PathBuf;

fn files(extension: &str) -> Vec<PathBuf> {
    let topics =
        fs::read_dir("ui-tests").unwrap().map(|topic| topic.unwrap().path()).filter(|path| path.is_dir());
    let all = topics.flat_map(|topic| fs::read_dir(topic).unwrap()).map(|file| file.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// With no passing case in the set, trybuild runs `cargo check`, so these errors need no build.
#[test]
fn each_mistake_is_one_short_error_on_the_users_line() {
    let cases = trybuild::TestCases::new();
    // The ops in `spectral` need the feature `linalg`, those in `tables` need `csv`, and those in `signals` need `fft`.
    let mut paths = files("rs");
    paths.retain(|path| cfg!(feature = "linalg") || !path.starts_with("ui-tests/spectral"));
    paths.retain(|path| cfg!(feature = "csv") || !path.starts_with("ui-tests/tables"));
    paths.retain(|path| cfg!(feature = "fft") || !path.starts_with("ui-tests/signals"));
    paths.iter().for_each(|path| cases.compile_fail(path));
    drop(cases); // This runs them.

    let expectations = files("stderr");
    assert_eq!(expectations.len(), files("rs").len());
    for path in expectations {
        let text = fs::read_to_string(&path).unwrap();
        let lines: Vec<_> = text.lines().collect();
        let case = path.with_extension("rs").file_name().unwrap().to_str().unwrap().to_owned();
        assert_eq!(lines.iter().filter(|line| line.starts_with("error")).count(), 1, "{path:?}");
        assert!(lines.len() <= 20, "{path:?} has {} lines", lines.len());
        assert!(lines[1].contains(&case), "{path:?} points away from the user's code");
        assert!(!lines[0].contains("UInt") && !lines[0].contains("UTerm"), "{path:?} shows typenum");
    }
}

#[test]
fn the_docs_quote_real_errors() {
    let recorded: String = files("stderr").iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let pages = fs::read_dir("docs").unwrap().map(|page| page.unwrap().path()).chain(["README.md".into()]);
    let mut quotes = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```text\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for quote in blocks.filter(|block| block.starts_with("error")) {
            assert!(recorded.contains(quote), "{page:?} quotes an error that no case gives:\n{quote}");
            quotes += 1;
        }
    }
    assert!(quotes > 1);
}

#[test]
fn the_porting_page_names_every_method_and_no_others() {
    let [page, api] =
        ["docs/porting.md", "tests/public_api.txt"].map(|path| fs::read_to_string(path).unwrap());
    let call = regex::Regex::new(r"[.:](\w+)(::<\w+>)?\(").unwrap();
    let tables =
        page.split("\n\n").filter(|table| table.lines().next().unwrap_or("").ends_with("| tenshape |"));
    let ours = tables.flat_map(str::lines).filter_map(|row| row.rsplit('|').nth(1));
    let names: Vec<_> =
        ours.flat_map(|cell| call.captures_iter(cell)).map(|found| found[1].to_owned()).collect();
    assert!(names.len() > 200);
    for name in names.iter().filter(|name| !["from", "clone"].contains(&name.as_str())) {
        assert!(
            ["(", "<"].iter().any(|next| api.contains(&format!("fn {name}{next}"))),
            "there is no `{name}`"
        );
    }

    let method = regex::Regex::new(r"(?m)^impl[^{\n]*> Tensor<[^{\n]*\{ pub fn (\w+)").unwrap();
    let methods: Vec<_> = method.captures_iter(&api).map(|found| found[1].to_owned()).collect();
    assert!(methods.len() > 200);
    let is_named = |name: &str| {
        page.contains(&format!("`{name}`"))
            || page.contains(&format!("{name}("))
            || page.contains(&format!("{name}::<"))
    };
    let is_op = |name: &&String| !name.starts_with("try_") && !name.starts_with("evcxr");
    let missing: Vec<_> = methods
        .iter()
        .filter(is_op)
        .filter(|name| !is_named(name) && !is_named(name.trim_end_matches("_axis")))
        .collect();
    assert!(missing.is_empty(), "the porting page lacks {missing:?}");
}
