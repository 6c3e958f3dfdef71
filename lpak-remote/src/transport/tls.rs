//! Which certificates HTTPS trusts.

use ureq::tls::{RootCerts, TlsConfig};

#[cfg(any(windows, target_vendor = "apple"))]
pub(crate) fn config() -> TlsConfig {
    TlsConfig::builder().provider(ureq::tls::TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build()
}

/// The system's authorities, or those of `$SSL_CERT_FILE` and `$SSL_CERT_DIR`. A system with none, such as Android or a
/// bare container, gets Mozilla's.
#[cfg(not(any(windows, target_vendor = "apple")))]
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds with only a C compiler")]
pub(crate) fn config() -> TlsConfig {
    let system = rustls_native_certs::load_native_certs().certs;
    let trusted = if system.is_empty() { webpki_root_certs::TLS_SERVER_ROOT_CERTS } else { &system };
    let roots = RootCerts::from(trusted.iter().map(|root| ureq::tls::Certificate::from_der(root).to_owned()));
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider.into()).build()
}
