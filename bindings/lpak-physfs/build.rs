fn main() {
    // The name that a game built against PhysicsFS asks the loader for.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libphysfs.so.1");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
