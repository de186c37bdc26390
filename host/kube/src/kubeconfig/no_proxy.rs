//! Which servers are reached without the environment's proxy, by Go's rules and so by kubectl's.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

/// `list` is the value of `NO_PROXY`. An entry that means nothing matches nothing.
pub fn is_direct(server: &Uri, list: &str) -> bool {
    let host = server
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_ascii_lowercase();
    let default_port = if server.scheme_str() == Some("http") {
        80
    } else {
        443
    };
    let port = server.port_u16().unwrap_or(default_port).to_string();
    let is_loopback = host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback());
    is_loopback
        || list
            .to_ascii_lowercase()
            .split(',')
            .any(|entry| covers(entry.trim(), &host, &port))
}

fn covers(entry: &str, host: &str, port: &str) -> bool {
    let address = host.parse::<IpAddr>().ok();
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        // The colons of a bare IPv6 address set off no port.
        Some((name, wanted)) if entry.parse::<IpAddr>().is_err() => {
            if wanted != port {
                return false;
            }
            name.trim_matches(['[', ']'])
        }
        _ => entry,
    };
    if address.is_some() {
        return name.parse().ok() == address;
    }
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None => !name.is_empty() && (host == name || host.ends_with(&format!(".{name}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_mean_what_they_mean_to_kubectl() {
        for (server, direct, proxied) in [
            ("https://api.example.org", "example.org", "ample.org"),
            ("https://API.example.org", " a, .Example.org,", ", ,"),
            (
                "https://api.example.org",
                "*.example.org",
                "*.api.example.org",
            ),
            ("https://example.org", "example.org", ".example.org"),
            ("https://example.org", "example.org:443", "example.org:6443"),
            ("http://example.org", "example.org:80", "example.org:443"),
            ("https://192.0.2.1:6443", "192.0.2.1:6443", "192.0.2.1:443"),
            ("https://192.0.2.1", "192.0.2.9/24", "192.0.2.128/25,2.1"),
            ("https://192.0.2.1", "a/b,*", ""),
            ("https://[2001:db8::1]:6443", "2001:db8:0::1", "2001:db8::2"),
            (
                "https://[2001:db8::1]:6443",
                "[2001:db8::1]:6443",
                "[2001:db8::1]:443",
            ),
        ] {
            let server = Uri::from_static(server);
            assert!(is_direct(&server, direct), "{server} {direct}");
            assert!(!is_direct(&server, proxied), "{server} {proxied}");
        }
    }

    #[test]
    fn loopback_is_never_proxied() {
        for server in [
            "https://localhost:6443",
            "https://127.0.0.2",
            "https://[::1]:1",
        ] {
            assert!(is_direct(&Uri::from_static(server), ""));
        }
    }
}
