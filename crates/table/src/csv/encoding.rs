//! Chooses one encoding for a file that is not valid UTF-8.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// The detector is slow, so it gets at most about this many bytes of non-ASCII lines.
const MAX_DETECTION_BYTES: usize = 1 << 18;

/// The most likely encoding of `bytes`. It is UTF-8 for a UTF-8 file with a few damaged characters,
/// which any other encoding would garble throughout.
pub fn detect_encoding(bytes: &[u8]) -> &'static Encoding {
    let (mut valid_count, mut invalid_count) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid_count += chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        invalid_count += usize::from(!chunk.invalid().is_empty());
    }
    if valid_count > invalid_count {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut fed_bytes = 0;
    for line in bytes.split_inclusive(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_ascii())
    {
        detector.feed(line, false);
        fed_bytes += line.len();
        if fed_bytes > MAX_DETECTION_BYTES {
            break;
        }
    }
    detector.guess(None, Utf8Detection::Deny)
}
