//! A Python package index, as PEP 503 defines it, and the client that talks to it.

use std::time::Duration;

use oxiri::Iri;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::Finding;
use crate::system::{self, without_password};
use crate::toolkit::wheel::Wheel;
use crate::toolkit::{INDEX_VARIABLE, OFFLINE_VARIABLE, PROXY_VARIABLES};

const NVIDIA: &str = "https://pypi.nvidia.com";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A mirror may fetch a whole file before it sends any.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Index {
    /// It ends with a slash.
    url: Iri<String>,
    pub(super) agent: Agent,
}

/// Where one of a wheel's files is.
pub(super) struct Link<'w> {
    pub(super) url: String,
    pub(super) name: &'w str,
    pub(super) hashes: &'w [&'w str],
}

impl Index {
    pub(super) fn chosen() -> Result<Self, Finding> {
        let setting = system::setting(INDEX_VARIABLE).unwrap_or_else(|| NVIDIA.into());
        let text = setting.to_string_lossy();
        let url = Iri::parse(format!("{}/", text.trim().trim_end_matches('/'))).ok();
        let url = url.filter(|url| ["http", "https"].contains(&url.scheme())).ok_or_else(|| {
            let cause = format!(
                "{INDEX_VARIABLE} is {:?}, which is no http or https address",
                without_password(&text)
            );
            Finding::new("bad-setting", cause, "write it as `https://HOST/simple`, with any `@` or `/` in a user name or password as `%40` or `%2F`; or unset it")
        })?;

        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        #[cfg(windows)]
        let tls = tls.provider(ureq::tls::TlsProvider::NativeTls);
        #[cfg(unix)]
        #[allow(
            deprecated,
            reason = "the other provider takes minutes to build, and each file is checked by its hash"
        )]
        let tls = tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        let is_hurried = system::fake_root().is_some_and(|root| root.join("hurry").exists());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("cuprous/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(if is_hurried { SILENCE_TIMEOUT / 15 } else { SILENCE_TIMEOUT }));
        let config = config.build();
        // The client passes over a proxy that it cannot read.
        if let Some(name) = PROXY_VARIABLES
            .into_iter()
            .find(|name| system::setting(name).is_some() && config.proxy().is_none())
        {
            let fix = "write it as `http://HOST:PORT` or `socks5://HOST:PORT`, with no quotes";
            return Err(Finding::new("bad-setting", format!("{name} is no address of a proxy"), fix));
        }
        Ok(Self { url, agent: config.into() })
    }

    pub(super) fn shown(&self) -> String {
        without_password(self.url.trim_end_matches('/'))
    }

    /// The first of the wheel's files that the index lists, if any.
    pub(super) fn link<'w>(&self, wheel: &'w Wheel) -> Result<Option<Link<'w>>, ureq::Error> {
        let address = format!("{}{}/", self.url.as_str(), wheel.project);
        let mut response = self.agent.get(&address).header("Accept", "text/html").call()?;
        let page = response.body_mut().with_config().limit(64 << 20).lossy_utf8(true).read_to_string()?;
        // Links are relative to where any redirection led.
        let base = Iri::parse(ureq::ResponseExt::get_uri(&response).to_string());
        Ok(wheel.files.iter().find_map(|(name, hashes)| {
            let url = self.with_password(
                base.as_ref().ok()?.resolve(&oxiri::IriRef::parse(href(&page, name)?).ok()?).ok()?,
            );
            Some(Link { url, name, hashes })
        }))
    }

    /// As in pip, the index's password also serves for its files, and goes to no other server.
    fn with_password(&self, link: Iri<String>) -> String {
        match self.url.authority().and_then(|authority| authority.rsplit_once('@')) {
            Some((user, host)) if link.scheme() == self.url.scheme() && link.authority() == Some(host) => {
                link.replacen("://", &format!("://{user}@"), 1)
            }
            _ => link.into_inner(),
        }
    }

    /// A failure to get `wheel`, with the settings that may cure it.
    pub(super) fn failure(&self, wheel: &Wheel, cause: &str) -> Finding {
        let proxy = self
            .agent
            .config()
            .proxy()
            .filter(|proxy| self.url.parse().is_ok_and(|url| !proxy.is_no_proxy(&url)));
        let route = proxy
            .map_or(String::new(), |proxy| format!(" through the proxy {}:{}", proxy.host(), proxy.port()));
        let fix = if cause.contains("certificate") {
            "add your network's root certificate to the system's store, or on Linux name it in SSL_CERT_FILE"
                .into()
        } else if cause.starts_with("http status: 40") {
            format!(
                "check the address in {INDEX_VARIABLE}, which often ends in `/simple`, and any `user:password@` that it needs"
            )
        } else {
            format!(
                "try again, which resumes; set HTTPS_PROXY or {INDEX_VARIABLE} if you need a proxy or a mirror; with no \
                 network, run `cuprous toolkit fetch` elsewhere and set {OFFLINE_VARIABLE}"
            )
        };
        let cause =
            format!("cannot download {} from {}{route}: {cause}", wheel.library.title(), self.shown());
        Finding::new("download-failed", cause, fix)
    }
}

/// The target of the link to the file `name`, less its fragment.
fn href(page: &str, name: &str) -> Option<String> {
    let targets = page.split("href=").skip(1).filter_map(|rest| rest.split(['"', '\'', '#']).nth(1));
    let is_wanted =
        |target: &&str| target.split('?').next().and_then(|path| path.rsplit('/').next()) == Some(name);
    targets.into_iter().find(is_wanted).map(|target| target.replace("&amp;", "&"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_found_however_they_are_written() {
        let page = r#"<a href="a.whl.metadata">x</a> <a href='../f/xa.whl'>x</a>
            <A data-x="1" href='../f/a.whl?k=1&amp;s=2#sha256=00'>a.whl</A> <a href="b.whl#sha256=00">b.whl</a>"#;
        assert_eq!(href(page, "a.whl").as_deref(), Some("../f/a.whl?k=1&s=2"));
        assert_eq!(href(page, "b.whl").as_deref(), Some("b.whl"));
        assert_eq!(href(page, "c.whl"), None);
    }
}
