//! Runs contenders in turn, each in a new process, and compares them round by round.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use statrs::statistics::{Data, Median as _};

pub struct Harness {
    pub group: &'static str,
    pub rounds: usize,
}

impl Harness {
    /// Runs each contender once a round, forwards and then backwards, so that drift favours none.
    pub fn interleave<const N: usize>(
        &self,
        contenders: [&str; N],
        mut run: impl FnMut(&str) -> Result<Vec<f64>>,
    ) -> Result<[Rounds; N]> {
        let mut results = contenders.map(|_| Rounds::default());
        for round in 0..self.rounds {
            for step in 0..N {
                let index = if round % 2 == 0 { step } else { N - 1 - step };
                let name = contenders[index];
                results[index]
                    .0
                    .push(run(name).with_context(|| name.to_owned())?);
            }
        }
        Ok(results)
    }

    /// Interleaves the group's `contender` function. Profilers keep global state and start threads,
    /// so each run gets a process of its own, with an empty working folder.
    pub fn contend<const N: usize>(&self, contenders: [&str; N]) -> Result<[Rounds; N]> {
        self.interleave(contenders, |name| {
            let folder = tempfile::tempdir()?;
            let mut child = Command::new(std::env::current_exe()?);
            child
                .args([self.group, "--contender", name])
                .current_dir(&folder);
            Ok(serde_json::from_slice(&stdout_of(&mut child)?)?)
        })
    }
}

/// One contender's figures from each round.
#[derive(Default)]
pub struct Rounds(Vec<Vec<f64>>);

impl Rounds {
    /// One of the contender's figures, in each round.
    pub fn figure(&self, index: usize) -> impl Iterator<Item = f64> {
        self.0.iter().map(move |figures| figures[index])
    }

    /// The median of the first figure.
    pub fn median(&self) -> f64 {
        median(self.figure(0))
    }

    /// The first figure over another contender's, in each round.
    pub fn ratios(&self, other: &Self) -> impl Iterator<Item = f64> {
        self.figure(0)
            .zip(other.figure(0))
            .map(|(ours, theirs)| ours / theirs)
    }

    /// The median of those ratios.
    pub fn over(&self, other: &Self) -> f64 {
        median(self.ratios(other))
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    Data::new(Vec::from_iter(values)).median()
}

/// Another of the project's programs: beside this one, unless a variable such as `MANY_CUBES` says.
pub fn sibling(name: &str) -> Result<PathBuf> {
    let path = match std::env::var_os(name.to_uppercase().replace('-', "_")) {
        Some(path) => std::path::absolute(path)?,
        None => std::env::current_exe()?
            .with_file_name(name)
            .with_extension(std::env::consts::EXE_EXTENSION),
    };
    ensure!(
        path.is_file(),
        "{} is missing; `cargo xtask bench` builds it",
        path.display()
    );
    Ok(path)
}

pub fn stdout_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.env_remove("AMORIS_TRACE").output()?;
    ensure!(
        output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}

/// Dropping is not speed: fails unless a trace names an event exactly this often.
pub fn ensure_written(trace: &Path, name: &str, expected: usize) -> Result<()> {
    let text = std::fs::read(trace).with_context(|| trace.display().to_string())?;
    let found = memchr::memmem::find_iter(&text, &format!("\"name\":\"{name}\"")).count();
    ensure!(
        found == expected,
        "{found} of {expected} `{name}` events reached the file"
    );
    Ok(())
}
