//! A peer in a Python process of its own, which waits idle between its turns. See `python/worker.py`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::settings::Settings;
use crate::timing::Turn;

const ADVICE: &str = "To get the Python peers, run this in the repository's root:
    python3 -m venv .venv
    .venv/bin/python -m pip install -r benches/python/requirements.txt
and then pass `--python .venv/bin/python`, or set TENSHAPE_PYTHON. `--peers` can also leave them out.";

pub struct Python {
    process: Child,
    replies: BufReader<ChildStdout>,
    /// The version of the library that the script loaded.
    pub version: String,
}

impl Python {
    /// Starts a script of `python/`, with the name of the library to load as its argument.
    pub fn start(settings: &Settings, script: &str, library: &str) -> Result<Self> {
        let start = || -> Result<Self> {
            let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("python").join(script);
            let mut command = Command::new(&settings.python);
            command.arg(script).arg(library).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut process = command.spawn()?;
            let replies = BufReader::new(process.stdout.take().expect("it is piped"));
            let mut python = Self { process, replies, version: String::new() };
            python.version = python.reply()?;
            Ok(python)
        };
        start()
            .with_context(|| format!("cannot load {library} in `{}`.\n{ADVICE}", settings.python.display()))
    }

    /// Calls a function that the script serves, with an object of keyword arguments.
    pub fn call<R: DeserializeOwned>(&mut self, function: &str, arguments: Value) -> Result<R> {
        let request = format!("{}\n", json!([function, arguments]));
        self.process.stdin.as_mut().expect("it is piped").write_all(request.as_bytes())?;
        self.reply().with_context(|| format!("calling `{function}` in Python"))
    }

    /// Times what the script has put in `worker.calls` under `name`.
    pub fn turn<'a>(&'a mut self, name: &'a str) -> Turn<'a> {
        Box::new(move |length| self.call("turn", json!({ "name": name, "seconds": length.as_secs_f64() })))
    }

    fn reply<R: DeserializeOwned>(&mut self) -> Result<R> {
        let mut line = String::new();
        ensure!(self.replies.read_line(&mut line)? > 0, "Python stopped; any message of its own is above");
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. A failure has already been reported as a missing reply.
        let _ = self.process.wait();
    }
}
