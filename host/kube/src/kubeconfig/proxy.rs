//! The way to the server: straight, or through a proxy.

use anyhow::{Context, Result, bail};
use http::Uri;
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use super::no_proxy;
use super::target::Target;

/// Opens a stream to the server. The TLS that it may have is the proxy's, and the server's goes inside.
pub type Route = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

pub fn route(target: &Target, tls: &ClientConfig) -> Result<Route> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    // Nagle's algorithm would hold up the first request of each connection for 40 ms.
    tcp.set_nodelay(true);

    let server = target.server()?;
    let Some((source, url)) = proxy_for(target, &server) else {
        return Ok(Route::new(
            tcp.map_response(MaybeHttpsStream::Http)
                .map_err(BoxError::from),
        ));
    };
    // The URL may hold a password, so no error quotes it.
    let proxy = parse(&url, &server)
        .with_context(|| format!("{source} is no URL of an http, https or socks5 proxy"))?;
    match proxy.uri().scheme_str() {
        Some("http" | "https") => {
            let to_proxy = HttpsConnector::from((tcp, tls.clone()));
            let mut tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
            if let Some(login) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(login.clone());
            }
            Ok(Route::new(tunnel.map_err(BoxError::from)))
        }
        Some("socks5" | "socks5h") => {
            let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            Ok(Route::new(
                socks
                    .map_response(MaybeHttpsStream::Http)
                    .map_err(BoxError::from),
            ))
        }
        _ => bail!("{source} is a SOCKS 4 proxy; use an http, https or socks5 one"),
    }
}

/// As for kubectl, the login ends at the last `@`, since a user's name is often a mail address.
fn parse(url: &str, server: &Uri) -> Option<Intercept> {
    let url = match url.rsplit_once('@') {
        Some((login, host)) => format!("{}@{host}", login.replace('@', "%40")),
        None => url.to_owned(),
    };
    Matcher::builder().all(url).build().intercept(server)
}

/// The setting that names a proxy for this server, and its value.
fn proxy_for(target: &Target, server: &Uri) -> Option<(&'static str, String)> {
    if !target.cluster.proxy_url.is_empty() {
        return Some((
            "the kubeconfig's proxy-url",
            target.cluster.proxy_url.clone(),
        ));
    }
    let name = if server.scheme_str() == Some("http") {
        "HTTP_PROXY"
    } else {
        "HTTPS_PROXY"
    };
    let url = variable(name)?;
    // A proxy that a cluster gives to its pods is for the way out.
    let is_direct =
        target.is_own || no_proxy::is_direct(server, &variable("NO_PROXY").unwrap_or_default());
    (!is_direct).then_some((name, url))
}

/// An environment variable, by its name in upper case or else in lower.
fn variable(name: &str) -> Option<String> {
    [name.to_owned(), name.to_ascii_lowercase()]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_may_hold_at_signs() {
        let server = Uri::from_static("https://api.example.org");
        for login in ["me@example.org:p@ss", "me%40example.org:p%40ss"] {
            let proxy = parse(&format!("socks5://{login}@proxy:1080"), &server).unwrap();
            assert_eq!(proxy.raw_auth(), Some(("me@example.org", "p@ss")));
            assert_eq!(proxy.uri().host(), Some("proxy"));
        }
    }
}
