use std::fmt::Display;
use std::io::Write;

/// Prints one line on stderr. Unlike `eprintln!`, it survives a closed stream.
pub fn warn(message: impl Display) {
    let message = message.to_string().replace(char::is_control, " ");
    let _ = std::io::stderr().write_all(format!("profiler: {message}\n").as_bytes());
}
