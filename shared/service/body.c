/* A request's body, as its sender meant it. */
#include "base/text.h"
#include "service/exchange.h"

#include <gio/gio.h>

#define GZIP_MAGIC "\x1f\x8b"

static GString *unpack(const GString *packed, size_t limit, GError **error)
{
    g_autoptr(GInputStream) source =
        g_memory_input_stream_new_from_data(packed->str, (gssize)packed->len, NULL);
    g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
    g_autoptr(GInputStream) plain = g_converter_input_stream_new(source, G_CONVERTER(gzip));
    g_autofree char *bytes = g_malloc(limit + 1);
    size_t size = 0;
    if (!g_input_stream_read_all(plain, bytes, limit + 1, &size, NULL, NULL))
        fail(error, FAULT_INVALID, "Content-Encoding is gzip, but the body is not whole gzip data");
    else if (size > limit)
        fail(error, FAULT_TOO_LARGE, "the body unpacks to more than %zu bytes", limit);
    else
        return g_string_new_len(bytes, (gssize)size);
    return NULL;
}

GString *http_read_body(HttpRequest *request, size_t limit, GError **error)
{
    Exchange *exchange = (Exchange *)request;
    const char *encoding = http_header(request, "Content-Encoding");
    if (!exchange->body || exchange->body->len > limit)
        fail(error, FAULT_TOO_LARGE, "the body is larger than %zu bytes", limit);
    else if (encoding && text_index(STRINGS("gzip", "x-gzip"), encoding) >= 0)
        return unpack(exchange->body, limit, error);
    else if (g_str_has_prefix(exchange->body->str, GZIP_MAGIC))
        fail(error, FAULT_INVALID, "the body is gzip data; send it with Content-Encoding: gzip");
    else if (encoding && text_index(STRINGS("br", "compress", "deflate", "zstd"), encoding) >= 0)
        fail(error, FAULT_INVALID, "Content-Encoding is %s; send the body plain, or as gzip",
             encoding);
    else
        return g_steal_pointer(&exchange->body);
    return NULL;
}
