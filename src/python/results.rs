//! What the calls give back, and their errors.

use pyo3::prelude::*;

use crate::{Diagnostic, Error, Findings, Report, Status};

/// A diagnostic as JSON, and as the command prints it.
pub type Remark = (String, String);

pub fn remarks<'a>(all: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<Remark> {
    all.into_iter().map(|it| (it.json(), it.to_string())).collect()
}

pub fn raise(py: Python, error: &Error) -> PyErr {
    let module = py.import("socc._diagnostics");
    let made = module.and_then(|it| it.call_method1("error_of", (remarks(error.diagnostics()),)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

#[pyclass(frozen, from_py_object, module = "socc._native")]
#[derive(Clone)]
pub struct Answer(pub crate::Answer);

#[pymethods]
impl Answer {
    #[getter]
    fn json(&self) -> &str {
        &self.0.json
    }

    #[getter]
    fn text(&self) -> String {
        self.0.to_string()
    }

    #[getter]
    fn remarks(&self) -> Vec<Remark> {
        remarks(&self.0.doubts)
    }
}

fn unwrapped(answers: Vec<Answer>) -> Vec<crate::Answer> {
    answers.into_iter().map(|it| it.0).collect()
}

#[pyfunction]
pub fn status(answers: Vec<Answer>) -> &'static str {
    Status::of(&unwrapped(answers)).word()
}

#[pyfunction]
pub fn sarif(answers: Vec<Answer>) -> String {
    crate::Answer::sarif(&unwrapped(answers))
}

#[pyfunction]
pub fn junit(answers: Vec<Answer>) -> String {
    crate::Answer::junit(&unwrapped(answers))
}

/// The result of any call but `check` and `monitor`.
#[pyclass(frozen, get_all, module = "socc._native")]
#[derive(Default)]
pub struct Found {
    pub status: &'static str,
    pub text: String,
    pub json: String,
    pub remarks: Vec<Remark>,
    /// Statements to include, from `repair` and `negotiate`.
    pub patch: Option<String>,
    /// Those of a report.
    pub answers: Vec<Answer>,
}

impl Found {
    pub fn with<'a>(mut self, more: impl IntoIterator<Item = &'a Diagnostic>) -> Found {
        self.remarks.splice(..0, remarks(more));
        self
    }
}

impl<T> From<Findings<T>> for Found {
    fn from(Findings { text, json, status, doubts, .. }: Findings<T>) -> Found {
        Found { status: status.word(), text, json, ..Found::default() }.with(&doubts)
    }
}

impl From<Report> for Found {
    fn from(Report { html, answers, status, diagnostics, .. }: Report) -> Found {
        let answers = answers.into_iter().map(Answer).collect();
        Found { status: status.word(), text: html, answers, ..Found::default() }.with(&diagnostics)
    }
}
