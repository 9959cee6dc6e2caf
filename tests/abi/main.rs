//! Holds this build to each release that `make freeze` has recorded in a directory here.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};

use support::toolchain::{self, Linkage, STRICT, command, stdout};
use support::*;

fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir("tests/abi").unwrap().map(|entry| entry.unwrap().path());
    let releases = Vec::from_iter(entries.filter(|path| path.join("exports").exists()));
    assert!(!releases.is_empty());
    releases
}

fn read(release: &Path, file: &str) -> String {
    fs::read_to_string(release.join(file)).unwrap()
}

fn read_all(release: &Path, ending: &str) -> String {
    let names = fs::read_dir(release).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(ending)).map(|name| read(release, &name)).collect()
}

#[test]
fn every_export_remains() {
    let exported = toolchain::exports();
    for release in releases() {
        for name in read(&release, "exports").lines() {
            assert!(exported.contains(name), "{name} of {release:?} is gone");
        }
    }
}

#[test]
fn every_prototype_and_constant_is_the_same_and_structs_have_only_grown() {
    let now = header::public();
    let (functions, structs, constants) = (header::functions(&now), header::structs(&now), header::constants(&now));
    let kinds = |function: &header::Declaration| Vec::from_iter(function.items.iter().map(|item| item.kind.clone()));
    for release in releases() {
        let then = read_all(&release, ".h");
        assert!(then.contains("kfft_version"));
        for old in header::functions(&then) {
            let same = functions.iter().any(|new| new.name == old.name && kinds(new) == kinds(&old));
            assert!(same, "{} has changed", old.name);
        }
        for old in header::constants(&then)
            .into_iter()
            .filter(|(name, _)| !name.ends_with("_MINOR") && !name.ends_with("_PATCH"))
        {
            assert!(constants.contains(&old), "{old:?} has changed");
        }
        for old in header::structs(&then) {
            let new = &structs.iter().find(|new| new.name == old.name).unwrap().items;
            let may_grow = old.items[0].name == "struct_size";
            assert!(new.starts_with(&old.items) && (may_grow || *new == old.items), "{} has changed", old.name);
        }
        for line in header::code(&then).filter(|line| line.starts_with("typedef") && line.ends_with(';')) {
            assert!(header::code(&now).any(|new| new == line), "{line} has changed");
        }
        // The build holds the header to the current assertions.
        for field in read_all(&release, "layout.c").lines().filter(|line| line.starts_with("FIELD(")) {
            assert!(header::LAYOUTS.contains(field), "{field} has moved");
        }
    }
}

#[test]
fn a_client_of_each_release_runs_and_still_compiles() {
    for release in releases() {
        // It finds the frozen header beside itself.
        let client = toolchain::build(release.join("client.c").to_str().unwrap(), Linkage::Shared);
        assert_eq!(stdout(&mut command(client)), "All correct.\n");
        let moved = toolchain::scratch_directory("frozen").join("client.c");
        fs::copy(release.join("client.c"), &moved).unwrap();
        toolchain::output(command("cc").args(STRICT).args(["-std=c99", "-fsyntax-only", "-Iinclude"]).arg(moved));
    }
}

#[test]
fn the_blob_of_each_release_opens_whole_and_its_choices_are_followed() {
    for release in releases() {
        let (device, blob) = (TestDevice::open(), fs::read(release.join("tuning.blob")).unwrap());
        let stored = blobs::records(&blob);
        assert!([&b"choice"[..], b"code"].iter().all(|kind| stored.iter().any(|[key, _]| key.starts_with(kind))));
        // SAFETY: the release exported this blob.
        unsafe { device.import_tuning(&blob) }.unwrap();
        assert_eq!(blobs::records(&device.export_tuning().unwrap()), stored);

        // Only the model of GPU that made the blob follows it, and the key starts with that.
        let builder = Plan::builder(Kind::Complex, Precision::F32, &[40, 24]).axes(&[1]);
        let applies = stored
            .iter()
            .any(|[key, _]| key.starts_with(format!("choice {:x}:", device.info().unwrap().vendor_id).as_bytes()));
        builder.flags(PlanFlags::MEASURE).prepare(Prepare::FORWARD).build(&device).unwrap();
        assert_eq!(device.logged("measured") == 0, applies);
    }
}
