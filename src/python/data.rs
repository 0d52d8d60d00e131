//! Python's tables and graphs as those of the library.

use std::sync::Arc;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyCapsule, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::worker;
use crate::data::{self, Batches, Edges, Records, Value};

/// As deep as the records of a file may nest.
const MAX_DEPTH: usize = 100;

#[pyclass(frozen, module = "socc._native")]
pub struct Frame(pub Arc<dyn data::Frame>);

#[pyclass(frozen, module = "socc._native")]
pub struct Graph(pub Arc<data::Graph>);

/// What `plain` gives for a date with a time.
#[pyclass(frozen, module = "socc._native")]
pub struct Time(Value<'static>);

#[pymethods]
impl Time {
    #[new]
    fn new(seconds: i64, nanoseconds: u32, offset: Option<i32>) -> Time {
        let time = i128::from(seconds) * 1_000_000_000 + i128::from(nanoseconds);
        Time(offset.map_or(Value::LocalTime(time), |offset| Value::Instant(time, offset)))
    }
}

#[pymethods]
impl Frame {
    /// From what `__arrow_c_stream__` gave. Nothing is copied.
    #[staticmethod]
    fn of_stream(py: Python, capsule: &Bound<PyCapsule>) -> PyResult<Frame> {
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of that name holds a stream, which this takes out of it.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
        // A query may run only now. Once it is cancelled, nobody is left to look at the result.
        let batches = worker::run(py, move |watch| {
            Ok(reader.and_then(|reader| {
                let schema = reader.schema();
                let batches = reader.take_while(|_| !watch.cancel.is_cancelled());
                Batches::read_all(RecordBatchIterator::new(batches, schema))
            }))
        })?;
        Ok(Frame(Arc::new(batches.map_err(|error| PyValueError::new_err(error.to_string()))?)))
    }

    #[staticmethod]
    fn of_dicts(dicts: &Bound<PyAny>, plain: &Bound<PyAny>) -> PyResult<Frame> {
        Ok(Frame(Arc::new(records(dicts, plain)?)))
    }

    fn columns(&self) -> Vec<String> {
        self.0.columns()
    }

    /// One column's values. Any that is no number, text or null is a `ValueError`.
    fn column<'py>(&self, py: Python<'py>, position: usize) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let object = |value| match value {
            Value::Missing => Ok(py.None().into_bound(py)),
            Value::Truth(truth) => truth.into_bound_py_any(py),
            Value::Integer(number) => number.into_bound_py_any(py),
            Value::Float(number) => number.into_bound_py_any(py),
            // Such a float has lost digits, and its spelling draws the doubt.
            Value::Number(digits) if digits.contains('E') => digits.into_bound_py_any(py),
            Value::Number(digits) => py.import("json")?.call_method1("loads", (digits,)),
            Value::Text(text) => text.into_bound_py_any(py),
            _ => Err(PyValueError::new_err("it holds neither numbers nor texts")),
        };
        let values = self.0.read(position, 0..self.0.rows()).map_err(PyValueError::new_err)?;
        values.into_iter().map(object).collect()
    }
}

#[pymethods]
impl Graph {
    /// `ends` has the two positions of each link in turn.
    #[new]
    fn new(
        names: Vec<String>,
        ends: Vec<u32>,
        edges: &str,
        node_attributes: &Bound<PyAny>,
        link_attributes: &Bound<PyAny>,
        plain: &Bound<PyAny>,
    ) -> PyResult<Graph> {
        let edges = match edges {
            "follows" => Edges::Follows,
            "flow" => Edges::Flow,
            "both" => Edges::Both,
            _ => return Err(PyValueError::new_err(format!("no edges are {edges:?}"))),
        };
        let mut graph = data::Graph::new(names, ends.as_chunks().0.to_vec(), edges);
        graph.node_attributes = records(node_attributes, plain)?;
        graph.link_attributes = records(link_attributes, plain)?;
        Ok(Graph(Arc::new(graph)))
    }
}

fn records(dicts: &Bound<PyAny>, plain: &Bound<PyAny>) -> PyResult<Records> {
    let mut all = Records::default();
    for dict in dicts.try_iter()? {
        dicts.py().check_signals()?;
        all.push(members(dict?.cast()?, plain, 0)?);
    }
    Ok(all)
}

fn members(
    dict: &Bound<PyDict>,
    plain: &Bound<PyAny>,
    depth: usize,
) -> PyResult<Vec<(String, Value<'static>)>> {
    let member = |(name, own): (Bound<PyAny>, Bound<PyAny>)| {
        Ok((name.str()?.to_string_lossy().into(), value(&own, plain, depth + 1)?))
    };
    // `plain` is Python code, which might change the dict while it is read.
    Vec::from_iter(dict.iter()).into_iter().map(member).collect()
}

/// `plain` turns any other object into one of the types that are known here.
fn value(object: &Bound<PyAny>, plain: &Bound<PyAny>, depth: usize) -> PyResult<Value<'static>> {
    if depth > MAX_DEPTH {
        return Err(PyValueError::new_err(format!("a value is nested more than {MAX_DEPTH} deep")));
    }
    Ok(if let Ok(text) = object.cast::<PyString>() {
        Value::Text(text.to_string_lossy().into_owned().into())
    } else if object.is_none() {
        Value::Missing
    } else if let Ok(truth) = object.cast::<PyBool>() {
        Value::Truth(truth.is_true())
    } else if object.is_exact_instance_of::<PyInt>() {
        object
            .extract()
            .map(Value::Integer)
            .or_else(|_| object.str().map(|it| Value::Number(it.to_string())))?
    } else if let Ok(number) = object.cast::<PyFloat>() {
        Value::Float(number.value())
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Bytes(bytes.as_bytes().to_vec().into())
    } else if let Ok(time) = object.cast::<Time>() {
        time.get().0.clone()
    } else if let Ok(dict) = object.cast::<PyDict>() {
        Value::Object(members(dict, plain, depth)?)
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let all = object.try_iter()?.map(|member| value(&member?, plain, depth + 1));
        Value::List(all.collect::<PyResult<_>>()?)
    } else {
        value(&plain.call1((object,))?, plain, depth + 1)?
    })
}
