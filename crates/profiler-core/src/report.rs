use std::fmt::Display;
use std::io::{self, Write};

/// Prints one line on stderr. Unlike `eprintln!`, it survives a closed stream.
pub fn warn(message: impl Display) {
    let message = message.to_string().replace(char::is_control, " ");
    let line = format!("profiler: {message}\n");
    let _ = stderr().and_then(|mut stderr| stderr.write_all(line.as_bytes()));
}

/// Without std's lock, which a thread that is waiting for us in `process::exit` may hold.
#[cfg(unix)]
fn stderr() -> io::Result<impl Write> {
    let descriptor = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned()?;
    Ok(std::fs::File::from(descriptor))
}

#[cfg(not(unix))]
fn stderr() -> io::Result<impl Write> {
    Ok(io::stderr())
}
