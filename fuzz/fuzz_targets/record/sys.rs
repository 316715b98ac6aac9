//! What the protocol names of the operating system.

#[path = "../../../src/sys/container.rs"]
pub mod container;
