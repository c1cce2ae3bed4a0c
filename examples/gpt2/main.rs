//! Greedy decoding with GPT-2 and a growing key-value cache, checked against the tokens that PyTorch gives.
//!
//! `cargo run --release --features safetensors --example gpt2 -- model.safetensors`
//!
//! The file is that of distilbert/distilgpt2 on the Hugging Face Hub. `scripts/record_gpt2.py` downloads it, prints
//! its path, and records `expected.jsonl`.

use std::error::Error;
use std::time::Instant;

mod model;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of distilgpt2's model.safetensors")?;
    let model = model::Gpt2::load(path)?;
    for line in include_str!("expected.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line)?;
        let [prompt, expected] =
            ["ids", "expected"].map(|key| serde_json::from_value::<Vec<i64>>(case[key].clone()));
        let (prompt, expected, start) = (prompt?, expected?, Instant::now());
        let tokens = model.generate(&prompt, expected.len());
        let rate = tokens.len() as f64 / start.elapsed().as_secs_f64();
        println!("{}, at {rate:.1} tokens a second: {tokens:?}", case["prompt"]);
        assert_eq!(tokens, expected);
    }
    Ok(())
}
