//! The native half of the Python package. Keywords arrive as the command's flags, so both are checked alike.
//!
//! Every call releases the interpreter's lock.

mod host;
mod rows;

use std::ffi::OsString;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::Parser;
use forge_cli::args::{Args, Command};
use forge_geometry::Mesh;
use glam::DVec3;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use host::PythonHost;

/// How often a call looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// The bytes of f64 vertices and of u32 faces.
type Buffers = (Vec<u8>, Vec<u8>);

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(call, module)?)?;
    module.add_function(wrap_pyfunction!(work, module)?)?;
    module.add_function(wrap_pyfunction!(cook_mesh, module)?)
}

/// The `forge` command. Returns its exit status.
#[pyfunction]
#[pyo3(pass_module)]
fn main(
    module: &Bound<'_, PyModule>,
    arguments: Vec<OsString>,
    dispatch: Py<PyAny>,
) -> PyResult<u8> {
    let host = PythonHost::new(module, Some(dispatch), false)?;
    Ok(module.py().detach(|| forge_cli::main(arguments, &host)))
}

/// A command that prints nothing. Returns its rows, warnings and errors as JSON.
#[pyfunction]
#[pyo3(pass_module)]
fn call(
    module: &Bound<'_, PyModule>,
    arguments: Vec<OsString>,
    dispatch: Py<PyAny>,
) -> PyResult<String> {
    let args = parse(arguments)?;
    let host = PythonHost::new(module, Some(dispatch), true)?;
    let pool = pool(args.threads())?;
    let mut interruption = Ok(());
    module.py().detach(|| {
        let (sender, ended) = mpsc::channel();
        pool.in_place_scope(|scope| {
            let (args, host) = (&args, &host);
            scope.spawn(move |_| _ = sender.send(forge_cli::run(args, host)));
            // Python hears signals on this thread alone.
            while ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if let Err(signal) = Python::attach(|py| py.check_signals()) {
                    host.is_interrupted.store(true, Ordering::Relaxed);
                    interruption = Err(signal);
                }
            }
        });
    });
    interruption.map(|()| host.into_transcript())
}

/// A Ray worker's share of a command, on one thread.
#[pyfunction]
#[pyo3(pass_module)]
fn work(
    module: &Bound<'_, PyModule>,
    arguments: Vec<OsString>,
    jobs: Vec<String>,
) -> PyResult<Vec<String>> {
    let args = parse(arguments)?;
    let host = PythonHost::new(module, None, true)?;
    let pool = pool(1)?;
    let replies = module.py().detach(|| pool.install(|| forge_cli::work(&args, &host, &jobs)));
    replies.map_err(|error| PyRuntimeError::new_err(format!("{error:#}")))
}

/// `arguments` are those of a cook. Returns the meshes, their error, and why a tolerance was not met.
#[pyfunction]
fn cook_mesh(
    py: Python,
    arguments: Vec<OsString>,
    vertices: &[u8],
    faces: &[u8],
) -> PyResult<(Vec<Buffers>, f64, Vec<String>)> {
    let args = parse(arguments)?;
    let Command::Cook(cook) = &args.command else {
        return Err(PyValueError::new_err("not a cook"));
    };
    let pool = pool(args.threads())?;
    let run = || forge_pipeline::arrays::cook(mesh_of(vertices, faces), &cook.settings());
    let shapes = py
        .detach(|| pool.install(run))
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok((shapes.meshes.iter().map(buffers_of).collect(), shapes.error, shapes.shortfalls))
}

fn parse(arguments: Vec<OsString>) -> PyResult<Args> {
    Args::try_parse_from(arguments).map_err(|usage| {
        let text = usage.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        PyValueError::new_err(cause.to_owned())
    })
}

/// Each call has its own, since the threads of a global one would not survive a fork.
fn pool(threads: usize) -> PyResult<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

fn mesh_of(vertices: &[u8], faces: &[u8]) -> Mesh {
    let vertices = vertices.as_chunks().0.as_chunks::<3>().0.iter();
    let faces = faces.as_chunks().0.as_chunks::<3>().0.iter();
    Mesh {
        vertices: vertices.map(|vertex| DVec3::from(vertex.map(f64::from_ne_bytes))).collect(),
        faces: faces.map(|face| face.map(u32::from_ne_bytes)).collect(),
    }
}

fn buffers_of(mesh: &Mesh) -> Buffers {
    let vertices = mesh.vertices.iter().flat_map(DVec3::to_array).flat_map(f64::to_ne_bytes);
    let faces = mesh.faces.iter().flatten().flat_map(|corner| corner.to_ne_bytes());
    (vertices.collect(), faces.collect())
}
