//! ONNX Runtime with the least overhead: the C API, with tensors allocated once and reused.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::ptr::{null, null_mut};

use anyhow::{Result, bail};
use ort_sys::ONNXTensorElementDataType::{
    self, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT as FLOAT,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 as INT64,
};
use ort_sys::{
    ORT_API_VERSION, OrtAllocatorType, OrtApi, OrtApiBase, OrtEnv, OrtLoggingLevel, OrtMemType,
    OrtMemoryInfo, OrtSession, OrtValue,
};
use protocol::{Job, Worker};

/// Calls a function of the API, and returns its error if it has one.
macro_rules! call {
    ($api:expr, $function:ident($($argument:expr),*)) => {{
        // SAFETY: every pointer comes from the API, or from a buffer that outlives its use.
        let status = unsafe { ($api.$function)($($argument),*) };
        if !status.0.is_null() {
            // SAFETY: a status holds a C string.
            bail!("{:?}", unsafe { CStr::from_ptr(($api.GetErrorMessage)(status.0)) });
        }
    }};
}

#[derive(Clone, Copy)]
pub struct Runtime {
    api: &'static OrtApi,
    environment: *mut OrtEnv,
    memory: *mut OrtMemoryInfo,
}

pub struct Session {
    api: &'static OrtApi,
    session: *mut OrtSession,
    /// Input and output tensors, which are views of the three buffers below.
    batch: (*mut OrtValue, *mut OrtValue),
    rows: Vec<(*mut OrtValue, *mut OrtValue)>,
    _x_test: Vec<f32>,
    labels: Vec<i64>,
    values: Vec<f32>,
}

impl Runtime {
    pub fn load(path: &str) -> Result<Self> {
        // SAFETY: this is the library's documented entry point, and it is never unloaded.
        let api = unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path)?));
            let base = library.get::<extern "C" fn() -> *const OrtApiBase>(b"OrtGetApiBase")?();
            &*((*base).GetApi)(ORT_API_VERSION)
        };
        let (mut environment, mut memory) = (null_mut(), null_mut());
        let (level, arena) =
            (OrtLoggingLevel::ORT_LOGGING_LEVEL_ERROR, OrtAllocatorType::OrtArenaAllocator);
        call!(api, CreateEnv(level, c"peers".as_ptr(), &mut environment));
        call!(api, DisableTelemetryEvents(environment));
        call!(api, CreateCpuMemoryInfo(arena, OrtMemType::OrtMemTypeDefault, &mut memory));
        Ok(Self { api, environment, memory })
    }

    pub fn open(self, job: &Job) -> Result<Session> {
        let (api, mut options, mut session) = (self.api, null_mut(), null_mut());
        let path = CString::new(job.model_path.as_os_str().as_bytes())?;
        call!(api, CreateSessionOptions(&mut options));
        call!(api, SetIntraOpNumThreads(options, job.thread_count.try_into()?));
        call!(api, CreateSession(self.environment, path.as_ptr(), options, &mut session));

        let mut x_test = job.read_array("x_test", |value| value as f32)?;
        let row_count = x_test.len() / job.column_count;
        let (mut labels, mut values) = match job.class_count {
            0 => (Vec::new(), vec![0.0; row_count]),
            _ => (vec![0; row_count], Vec::new()),
        };
        let mut make_tensors = |first_row: usize, rows: usize| -> Result<_> {
            let input =
                self.make_tensor(&mut x_test, first_row, &[rows, job.column_count], FLOAT)?;
            match job.class_count {
                0 => Ok((input, self.make_tensor(&mut values, first_row, &[rows, 1], FLOAT)?)),
                _ => Ok((input, self.make_tensor(&mut labels, first_row, &[rows], INT64)?)),
            }
        };
        let batch = make_tensors(0, row_count)?;
        let rows = (0..row_count).map(|row| make_tensors(row, 1)).collect::<Result<_>>()?;
        Ok(Session { api, session, batch, rows, _x_test: x_test, labels, values })
    }

    /// A view of `buffer` starting at `first_row`.
    fn make_tensor<T>(
        self,
        buffer: &mut Vec<T>,
        first_row: usize,
        shape: &[usize],
        element_type: ONNXTensorElementDataType,
    ) -> Result<*mut OrtValue> {
        let column_count: usize = shape[1..].iter().product();
        let data = buffer.as_mut_ptr().wrapping_add(first_row * column_count).cast();
        let (bytes, mut value) = (shape[0] * column_count * size_of::<T>(), null_mut());
        let (shape, rank) = (shape.as_ptr().cast(), shape.len());
        call!(
            self.api,
            CreateTensorWithDataAsOrtValue(
                self.memory,
                data,
                bytes,
                shape,
                rank,
                element_type,
                &mut value
            )
        );
        Ok(value)
    }
}

impl Worker for Session {
    fn run_step(&mut self, step: &str) -> Result<()> {
        let calls =
            if step == "predict_rows" { &self.rows } else { std::slice::from_ref(&self.batch) };
        let (input_name, output_name) = (c"x".as_ptr(), c"prediction".as_ptr());
        for &(input, mut output) in calls {
            let input = input.cast_const();
            call!(
                self.api,
                Run(self.session, null(), &input_name, &input, 1, &output_name, 1, &mut output)
            );
        }
        Ok(())
    }

    fn predictions(&self) -> Vec<f64> {
        let labels = self.labels.iter().map(|&label| label as f64);
        labels.chain(self.values.iter().map(|&value| value.into())).collect()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: nothing uses the session or its tensors again.
        unsafe {
            for &(input, output) in self.rows.iter().chain([&self.batch]) {
                (self.api.ReleaseValue)(input);
                (self.api.ReleaseValue)(output);
            }
            (self.api.ReleaseSession)(self.session);
        }
    }
}
