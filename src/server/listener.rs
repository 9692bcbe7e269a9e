//! Listening, and accepting connections.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};

/// Listens on `address`. `[::]` takes IPv4 too, and takes only that on a kernel without IPv6.
pub fn listen(address: SocketAddr) -> Result<TcpListener, String> {
    let bind = |socket: TcpSocket, address| -> io::Result<_> {
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(1024)
    };
    let both_families = |socket: TcpSocket| socket2::SockRef::from(&socket).set_only_v6(false).map(|()| socket);
    let listener = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4().and_then(|socket| bind(socket, address)),
        SocketAddr::V6(_) => match TcpSocket::new_v6().and_then(both_families) {
            Err(_) if address.ip() == Ipv6Addr::UNSPECIFIED => {
                return listen((Ipv4Addr::UNSPECIFIED, address.port()).into());
            }
            socket => socket.and_then(|socket| bind(socket, address)),
        },
    };
    listener.map_err(|error| format!("can't listen on {address}: {error}"))
}

/// The next connection. An error, such as a lack of file descriptors, is waited out.
pub async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}
