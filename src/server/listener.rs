//! Accepting connections.

use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

/// The next connection. An error, such as a lack of file descriptors, is waited out.
pub async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}
