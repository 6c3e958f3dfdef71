#[cfg(target_os = "linux")]
mod entering;

#[cfg(not(target_os = "linux"))]
lpak_testing::no_tests_here!("these tests need Linux");
