//! The `forge` binary.

use std::process::ExitCode;

struct Binary;

impl forge_cli::Host for Binary {}

fn main() -> ExitCode {
    // Mesa's layer for choosing a device complains where there is no desktop; forge chooses its own.
    // SAFETY: there is no other thread yet.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var("NODEVICE_SELECT", "1");
    }
    // No shell on Windows expands `*.glb`. Elsewhere these are the plain arguments.
    ExitCode::from(forge_cli::main(wild::args_os(), &Binary))
}
