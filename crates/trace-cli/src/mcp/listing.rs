//! The tool that finds traces.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use flate2::read::GzDecoder;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::paging::{Paging, part};
use super::{Access, Tool};

/// A search of a whole home folder stops here, and says so.
const MOST_ENTRIES: usize = 200_000;
const SNIFFED_BYTES: u64 = 32 << 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListTraces {
    /// Look only in this folder.
    folder: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListTraces {
    const NAME: &str = "list_traces";
    const DESCRIPTION: &str = "Lists the traces in the folders served, newest first.";

    fn call(self, access: &Access) -> Result<Value> {
        let mut folders = access.folders.all().to_vec();
        if let Some(name) = &self.folder {
            folders = vec![access.folders.existing(name)?];
            ensure!(
                folders[0].is_dir(),
                "{name} is not a folder; leave folder out"
            );
        }
        let (paths, complete) = search(folders);
        let described = paths.iter().filter_map(|path| {
            let file = fs::metadata(path).ok()?;
            Some((
                file.modified().ok()?,
                access.folders.shown(path),
                file.len(),
            ))
        });
        let mut traces: Vec<_> = described.collect();
        traces.sort_by_key(|(modified, path, _)| (Reverse(*modified), path.clone()));
        traces.dedup();

        let now = SystemTime::now();
        self.paging.page(traces.len(), |range| {
            let traces = part(&traces, &range)
                .into_iter()
                .map(|(modified, path, bytes)| {
                    let age = now.duration_since(modified).unwrap_or_default();
                    json!({ "path": path, "bytes": bytes, "age_s": age.as_secs() })
                });
            json!({ "traces": traces.collect::<Vec<_>>(), "complete": complete })
        })
    }
}

/// The traces under these folders, and whether all were seen. No link is followed, and hidden
/// folders and those of build tools are passed over.
fn search(mut folders: Vec<PathBuf>) -> (Vec<PathBuf>, bool) {
    let (mut traces, mut entries) = (Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            entries += 1;
            if entries > MOST_ENTRIES {
                return (traces, false);
            }
            let (name, path) = (
                entry.file_name().to_string_lossy().to_lowercase(),
                entry.path(),
            );
            let is_built = || {
                name == "node_modules" || fs::symlink_metadata(path.join("CACHEDIR.TAG")).is_ok()
            };
            match entry.file_type() {
                _ if name.starts_with('.') => {}
                Ok(kind) if kind.is_dir() && !is_built() => folders.push(path),
                Ok(kind) if kind.is_file() && name.contains(".json") && is_trace(&path) => {
                    traces.push(path)
                }
                _ => {}
            }
        }
    }
    (traces, true)
}

/// A project holds other JSON too, so this looks at how a file starts.
fn is_trace(path: &Path) -> bool {
    let start = |source: &mut dyn Read| {
        let mut bytes = Vec::new();
        // A cut file still shows what it is.
        let _ = source.take(SNIFFED_BYTES).read_to_end(&mut bytes);
        bytes
    };
    let mut bytes = File::open(path).map_or_else(|_| Vec::new(), |mut file| start(&mut file));
    if bytes.starts_with(&[0x1f, 0x8b]) {
        bytes = start(&mut GzDecoder::new(&bytes[..]));
    }
    // Without its zeros, UTF-16 reads as ASCII.
    bytes.retain(|&byte| byte != 0);
    let text = String::from_utf8_lossy(&bytes);
    text.contains("\"traceEvents\"") || text.contains("\"ph\"")
}
