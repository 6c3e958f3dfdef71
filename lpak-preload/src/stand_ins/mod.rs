//! What the kernel is given in place of something that only the tree has. Each one's name says what it stands for, so it
//! is still understood after `exec`, or in another process.

pub mod folder;
pub mod label;
pub mod mirror;
