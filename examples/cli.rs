//! The command-line plumbing that the examples share.

use std::{error::Error, fmt::Display, process::ExitCode, str::FromStr};

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Prints `help` if it is asked for. Otherwise runs `program`, and prints its error.
pub fn run(help: &str, program: fn(Flags) -> Result) -> ExitCode {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{help}");
    } else if let Err(error) = program(Flags(arguments)) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// The arguments that have not been read yet.
pub struct Flags(pico_args::Arguments);

impl Flags {
    /// The value that follows `name`, if that flag is given.
    pub fn value<T: FromStr<Err: Display>>(&mut self, name: &'static str) -> Result<Option<T>> {
        let text: Option<String> = self.0.opt_value_from_str(name).map_err(|error| {
            format!("cannot read {name} ({error}): see --help for what it takes")
        })?;
        let Some(text) = text else { return Ok(None) };
        let value = text.parse().map_err(|error| {
            format!("{name} cannot be `{text}` ({error}): see --help for what it takes")
        })?;
        Ok(Some(value))
    }

    /// Whether the flag `name`, which takes no value, is given.
    #[allow(dead_code, reason = "not every example has such a flag")]
    pub fn switch(&mut self, name: &'static str) -> bool {
        self.0.contains(name)
    }

    /// The argument that belongs to no flag, if there is one. Read all the flags first.
    #[allow(dead_code, reason = "not every example has such an argument")]
    pub fn free<T: FromStr<Err: Display>>(&mut self, what: &str) -> Result<Option<T>> {
        let parse = |text: String| {
            let help = "see --help for the flags";
            text.parse()
                .map_err(|error| format!("`{text}` is no flag, and no {what} ({error}): {help}"))
        };
        Ok(self.0.opt_free_from_str()?.map(parse).transpose()?)
    }

    /// Refuses whatever is left.
    pub fn finish(self) -> Result {
        let Some(extra) = self.0.finish().into_iter().next() else { return Ok(()) };
        let extra = extra.display();
        Err(format!("`{extra}` is unknown or repeated: see --help for the flags").into())
    }
}
