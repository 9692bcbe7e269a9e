//! Running a program to its end, within a limit of time.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::Error;
use crate::yaml;

/// A few small files can make kustomize work for ever.
const TIME_LIMIT: Duration = Duration::from_secs(120);
const POLL_GAP: Duration = Duration::from_millis(2);
const LONGEST_COMPLAINT: u64 = 4096;

pub(super) fn cannot_run(command: &Command, error: &io::Error) -> Error {
    let program = command.get_program().display();
    Error::Program(match error.kind() {
        io::ErrorKind::NotFound => format!("the program {program} is needed, and is not installed or not on the PATH"),
        _ => format!("cannot run the program {program}: {error}"),
    })
}

/// The program's output. If it fails, the error is what it has complained of. This blocks.
pub(super) fn output(command: &mut Command) -> Result<Vec<u8>, Error> {
    run(command).map_err(|error| cannot_run(command, &error))?.map_err(Error::Files)
}

fn run(command: &mut Command) -> io::Result<Result<Vec<u8>, String>> {
    let (output, complaints) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(complaints.try_clone()?).spawn()?;
    let began = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if began.elapsed() > TIME_LIMIT {
            child.kill()?;
            child.wait()?;
            return Ok(Err(format!("it has not ended within the limit of {} s", TIME_LIMIT.as_secs())));
        }
        std::thread::sleep(POLL_GAP);
    };
    if !status.success() {
        let complaints = start_of(complaints, LONGEST_COMPLAINT)?;
        let complaints = String::from_utf8_lossy(&complaints);
        let errors = Vec::from_iter(complaints.lines().filter(|line| !line.starts_with("# Warning")));
        return Ok(Err(if errors.is_empty() { format!("it ended with {status}") } else { errors.join(" ") }));
    }
    if output.metadata()?.len() > yaml::MAX_BYTES as u64 {
        return Ok(Err(format!("its output is larger than the limit of {} MiB", yaml::MAX_BYTES >> 20)));
    }
    start_of(output, u64::MAX).map(Ok)
}

fn start_of(mut file: File, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
