fn main() {
    // Without a soname, a program that links the library by its path looks for it only there.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg=-Wl,-soname,liblpak_preload.so");
        // It keeps the table of symbols, which the shim edits, off the pages that it runs from.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,separate-code");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
