//! Instruments recordings and debuggers' captures, as a user meets them. Scripts stand in for
//! Apple's and RenderDoc's programs; `cargo xtask conformance` runs the real RenderDoc.

#[cfg(unix)]
mod captures;
mod export;
mod import;
#[path = "../support/mod.rs"]
mod support;
#[cfg(unix)]
mod xctrace;

#[cfg(unix)]
impl support::Sandbox {
    /// Puts a shell script in the folder `bin`.
    fn install(&self, name: &str, script: &str) {
        // Written by a child, since a file that any thread holds open for writing cannot be run.
        let write =
            r#"mkdir -p bin && printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1""#;
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", write, "sh", name, script])
            .current_dir(self.path(""));
        assert!(shell.status().unwrap().success());
    }

    /// trace-cli with `bin` first on its `PATH`, and with its own temporary folder.
    fn with_stand_ins(&self, args: &[&str]) -> std::process::Command {
        let mut command = self.command(args);
        command.env(
            "PATH",
            format!("{}:/usr/bin:/bin", self.path("bin").display()),
        );
        command
            .env("TMPDIR", self.path(""))
            .env_remove("RENDERDOC_DIR");
        command
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}
