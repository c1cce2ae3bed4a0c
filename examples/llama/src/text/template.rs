//! The chat template, which lays out a conversation as the model saw them in training.

use std::fmt::Write;

use anyhow::{Result, anyhow};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, Value, context};

/// A Jinja template, with the special tokens that it may name.
#[derive(Clone, Debug)]
pub struct Template {
    /// The Jinja source.
    pub source: String,
    /// The token that starts a text, or nothing.
    pub bos_token: String,
    /// The token that ends a text, or nothing.
    pub eos_token: String,
}

impl Template {
    /// Returns the text of a user's turn, up to where the reply starts, as transformers renders it.
    pub fn render(&self, system: Option<&str>, prompt: &str) -> Result<String> {
        let mut jinja = Environment::new();
        jinja.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        jinja.add_function("raise_exception", raise_exception);
        jinja.add_function("strftime_now", strftime_now);

        let turns = system.map(|system| ("system", system)).into_iter().chain([("user", prompt)]);
        let messages: Value =
            turns.map(|(role, content)| context! { role => role, content => content }).collect();
        let variables = context! {
            messages => messages,
            add_generation_prompt => true,
            bos_token => self.bos_token.as_str(),
            eos_token => self.eos_token.as_str(),
            tools => (),
            documents => (),
        };
        jinja.render_named_str("chat template", &self.source, variables).map_err(|error| {
            anyhow!("cannot apply the model's chat template, which --raw would skip: {error}")
        })
    }
}

fn raise_exception(message: String) -> Result<String, Error> {
    Err(Error::new(ErrorKind::InvalidOperation, message))
}

fn strftime_now(format: String) -> Result<String, Error> {
    let mut text = String::new();
    match write!(text, "{}", chrono::Local::now().format(&format)) {
        Ok(()) => Ok(text),
        Err(_) => raise_exception(format!("{format:?} is not a format of dates")),
    }
}
