//! RenderDoc's in-app API. wgpu's own calls to it do nothing in a release build.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use libloading::Library;
use renderdoc_sys::{RENDERDOC_API_1_4_1 as Api, eRENDERDOC_API_Version_1_4_1 as VERSION};

use super::Recorder;

const NOT_LOADED: &str = "RenderDoc is not loaded; start the program with `trace-cli capture`, or \
                          from RenderDoc";
const TOO_OLD: &str = "this RenderDoc is too old; install version 1.7 or later";

pub(crate) struct RenderDoc {
    /// Only the fields of version 1.4.1 exist, though the type is that of a later one.
    api: *const Api,
    device: *mut c_void,
    _library: Library,
}

// SAFETY: the API may be called from any thread, and `device` is only a key to RenderDoc.
unsafe impl Send for RenderDoc {}
// SAFETY: as above.
unsafe impl Sync for RenderDoc {}

impl RenderDoc {
    /// Connects to a RenderDoc that is in the process already; loaded now, it would hook nothing.
    /// `device` is RenderDoc's key for the device, or null for the one that it finds active.
    pub(crate) fn find(device: *mut c_void) -> Result<Self, String> {
        let library = loaded_library().ok_or(NOT_LOADED)?;
        let mut api = null_mut();
        // SAFETY: the symbol has this type in every release, and writes one pointer.
        let found = unsafe {
            let get_api = library.get::<renderdoc_sys::pRENDERDOC_GetAPI>(b"RENDERDOC_GetAPI\0");
            get_api
                .ok()
                .and_then(|it| *it)
                .map(|it| it(VERSION, &mut api))
        };
        if found != Some(1) || api.is_null() {
            return Err(TOO_OLD.into());
        }
        Ok(Self {
            api: api.cast(),
            device,
            _library: library,
        })
    }

    fn capture_count(&self) -> Option<u32> {
        // SAFETY: the table lives as long as the library, and has this field.
        Some(unsafe { (*self.api).GetNumCaptures?() })
    }

    fn capture_path(&self, index: u32) -> Option<PathBuf> {
        let mut length = 0;
        // SAFETY: as above. The first call gives the length that the second writes, NUL included.
        let bytes = unsafe {
            let get = (*self.api).GetCapture?;
            get(index, null_mut(), &mut length, null_mut());
            let mut bytes = vec![0u8; length as usize + 1];
            get(index, bytes.as_mut_ptr().cast(), null_mut(), null_mut());
            bytes
        };
        Some(
            CStr::from_bytes_until_nul(&bytes)
                .ok()?
                .to_str()
                .ok()?
                .into(),
        )
    }
}

impl Recorder for RenderDoc {
    fn start(&self, draft: &Path) -> Result<(), String> {
        // RenderDoc adds a frame number and the extension.
        let template = draft.with_extension("");
        let template = template.to_str().and_then(|it| CString::new(it).ok());
        let template = template.ok_or("RenderDoc needs a path in Unicode; choose another")?;
        // SAFETY: the table lives as long as the library, and has these fields. The string is copied.
        let is_capturing = unsafe {
            let is_capturing = (*self.api).IsFrameCapturing.ok_or(TOO_OLD)?;
            if is_capturing() != 0 {
                return Err("RenderDoc is taking another capture; run again without it".into());
            }
            let set_template = (*self.api).__bindgen_anon_2.SetCaptureFilePathTemplate;
            set_template.ok_or(TOO_OLD)?(template.as_ptr());
            (*self.api).StartFrameCapture.ok_or(TOO_OLD)?(self.device, null_mut());
            is_capturing() != 0
        };
        if !is_capturing {
            let why = "RenderDoc has not hooked this device; for Vulkan, register its layer with \
                       `renderdoccmd vulkanlayer --register --user`";
            return Err(why.into());
        }
        Ok(())
    }

    fn stop(&self, _: &Path) -> Result<PathBuf, String> {
        let index = self.capture_count().ok_or(TOO_OLD)?;
        // SAFETY: as in `start`.
        let saved = unsafe { (*self.api).EndFrameCapture.ok_or(TOO_OLD)?(self.device, null_mut()) };
        let path = (saved == 1).then(|| self.capture_path(index)).flatten();
        path.ok_or_else(|| "RenderDoc could not save the capture; its log says why".into())
    }
}

#[cfg(unix)]
fn loaded_library() -> Option<Library> {
    use libloading::os::unix;
    let name = if cfg!(target_os = "android") {
        "libVkLayer_GLES_RenderDoc.so"
    } else {
        "librenderdoc.so"
    };
    // SAFETY: with this flag nothing is loaded, so no initialiser runs.
    let library = unsafe { unix::Library::open(Some(name), unix::RTLD_NOW | libc::RTLD_NOLOAD) };
    library.ok().map(Library::from)
}

#[cfg(windows)]
fn loaded_library() -> Option<Library> {
    let library = libloading::os::windows::Library::open_already_loaded("renderdoc.dll");
    library.ok().map(Library::from)
}
