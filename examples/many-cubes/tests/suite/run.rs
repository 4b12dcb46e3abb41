//! Starts many_cubes in a folder of its own.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A scene that costs a software renderer almost nothing. Later flags win over these.
const TINY_SCENE: &str = "--count 60 --size 64x48 --warm 0";
const VALIDATION_LAYER: &str = "VK_LAYER_KHRONOS_validation";
const HARMLESS: [&str; 3] = [
    // Older layers do not know WGSL as the source language in a shader's debug information.
    "Invalid source language operand",
    // A window can always change size again while its swapchain is being made.
    "VUID-VkSwapchainCreateInfoKHR-imageExtent-01274",
    // Follows each message, as an entry of its own.
    "objects: (type:",
];

pub(crate) struct Run {
    pub(crate) command: Command,
    folder: TempDir,
}

impl Run {
    pub(crate) fn new(flags: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_many_cubes"));
        command
            .args(TINY_SCENE.split(' '))
            .args(flags.split_whitespace());
        command
            .current_dir(&folder)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for variable in ["AMORIS_TRACE", "AMORIS_CAPTURE", "AMORIS_GTAO", "RUST_LOG"] {
            command.env_remove(variable);
        }
        command.env("AMORIS_AA", "off");
        if cfg!(target_os = "linux") {
            command
                .env("AMORIS_BACKEND", "vulkan")
                .env("AMORIS_ADAPTER", "llvmpipe");
            command.env("WGPU_VALIDATION", "1").env("WGPU_DEBUG", "1");
            command.env("VK_LOADER_DEBUG", "layer");
            // On a busy machine, waking lavapipe's workers costs far more than these scenes do.
            command.env("LP_NUM_THREADS", "0");
        }
        Self { command, folder }
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns the one JSON object that a benchmark prints.
    pub(crate) fn bench(&mut self) -> Value {
        let output = self.command.output().unwrap();
        assert_clean(&output);
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Returns the message of a run that must be refused.
    pub(crate) fn refusal(mut self) -> String {
        let output = self.command.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(2), "{message}");
        assert!(output.stdout.is_empty());
        message
    }
}

/// The run succeeded, and a validation layer that was really there found nothing.
pub(crate) fn assert_clean(output: &Output) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}\n{stderr}", output.status);
    let is_error = |entry: &&str| !HARMLESS.iter().any(|text| entry.contains(text));
    let errors: Vec<_> = stderr.split("[ERROR").skip(1).filter(is_error).collect();
    assert!(errors.is_empty(), "{errors:#?}");
    if cfg!(target_os = "linux") {
        let inserted = |line: &str| line.contains("Insert") && line.contains(VALIDATION_LAYER);
        assert!(
            stderr.lines().any(inserted),
            "no {VALIDATION_LAYER}; `cargo xtask test` installs it"
        );
    }
}
