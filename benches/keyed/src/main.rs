//! `cargo instructions [--only TEXT]`: `cargo race instructions` without building the peers.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let only: Option<String> = pico_args::Arguments::from_env().opt_value_from_str("--only")?;
    keyed::instructions::report(&only.unwrap_or_default())
}
