//! The choice of precautions, from the strings that real adapters report.

use profiler_core::gpu::Quirks;

#[test]
fn metal_moltenvk_and_amd_vulkan_defer() {
    for (backend, vendor, driver, apple_os, defers) in [
        ("Metal", 0, "", true, true),
        ("Vulkan", 0x106B, "MoltenVK", true, true),
        ("Vulkan", 0x8086, "MoltenVK", true, true),
        ("Vulkan", 0x8086, "?", true, true),
        ("Vulkan", 0x1002, "AMD proprietary driver", false, true),
        ("Vulkan", 0x1002, "AMD open-source driver", false, true),
        ("Vulkan", 0x1002, "radv", false, true),
        ("OpenGL", 0x1002, "", false, false),
        ("Direct3D12", 0x1002, "32.0.12033.1030", false, false),
        ("Vulkan", 0x10005, "llvmpipe", false, false),
        ("Vulkan", 0x10DE, "NVIDIA", false, false),
    ] {
        let quirks = Quirks::of(backend, vendor, driver, apple_os);
        assert_eq!(
            quirks.needs_deferral, defers,
            "{backend} {vendor:#x} {driver}"
        );
    }
}

#[test]
fn moltenvk_times_only_passes() {
    assert!(Quirks::of("Vulkan", 0x106B, "MoltenVK", true).passes_only);
    assert!(!Quirks::of("Vulkan", 0x1002, "radv", false).passes_only);
    assert!(!Quirks::of("Metal", 0, "", true).passes_only);
}
