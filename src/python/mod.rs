//! `socc._native`, on which the Python package in `socc/` stands. Results cross as the commands'
//! JSON, and the package makes objects of them.

mod data;
mod files;
mod monitors;
mod options;
mod results;
mod spec;
mod worker;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

use results::{Answer, Found};

#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::run_command_line(arguments))
}

#[pyfunction]
fn format(py: Python, name: PathBuf, text: String) -> PyResult<String> {
    worker::run(py, move |_| crate::format(name, &text))
}

#[pyfunction]
fn verdict(py: Python, folder: PathBuf) -> PyResult<Vec<Answer>> {
    worker::run(py, move |_| Ok(crate::verdict(folder)?.into_iter().map(Answer).collect()))
}

#[pyfunction]
fn doctor(py: Python) -> PyResult<Found> {
    worker::run(py, |_| Ok(crate::doctor()?.into()))
}

#[pyfunction]
fn seconds(text: &str) -> Option<f64> {
    crate::duration(text).ok().map(|it| it.as_secs_f64())
}

#[pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::python::data::{Frame, Graph, Time};
    #[pymodule_export]
    use crate::python::files::Files;
    #[pymodule_export]
    use crate::python::monitors::{Audit, Monitors};
    #[pymodule_export]
    use crate::python::results::{Answer, Found, junit, sarif, status};
    #[pymodule_export]
    use crate::python::spec::Spec;
    #[pymodule_export]
    use crate::python::{doctor, format, main, seconds, verdict};

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        // The hook is this module's own, since each extension has its own copy of Rust's runtime.
        crate::hide_caught_panics();
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
