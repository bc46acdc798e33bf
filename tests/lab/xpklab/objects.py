"""A stand-in for the objects of Cloud Storage: small uploads, downloads, listing and deletion."""

import base64
import hashlib
import json
from email import message_from_bytes
from urllib.parse import quote

from .common import Json, timestamp
from .errors import ApiError
from .server import Request, Route


class Objects:
    def __init__(self, url: str) -> None:
        self._url = url
        self._contents: dict[tuple[str, str], bytes] = {}

    def routes(self) -> list[Route]:
        bucket = "(?:/storage)*/b/([^/]+)/o"
        return [
            ("GET", "/lab/objects", lambda _: {f"gs://{b}/{n}": v.decode() for (b, n), v in self._contents.items()}),
            ("POST", "(?:/storage)?/upload/storage/v1/b/([^/]+)/o", self._upload),
            ("GET", "/storage/b/([^/]+)/storageLayout", lambda _, name: {"bucket": name, "location": "US"}),
            ("GET", bucket, self._list),
            ("GET", f"{bucket}/(.+)", self._get),
            ("DELETE", f"{bucket}/(.+)", self._delete),
        ]

    def _upload(self, request: Request, bucket: str) -> Json:
        header = f"Content-Type: {request.media_type}\r\n\r\n".encode()
        boundary = request.media_type.partition("boundary=")[2].strip("'\"")
        message = message_from_bytes(
            header.replace(b"'" + boundary.encode() + b"'", f'"{boundary}"'.encode()) + request.payload
        )
        metadata, content = (part.get_payload(decode=True) for part in list(message.walk())[1:])
        name = json.loads(metadata)["name"]
        self._contents[bucket, name] = content
        return self._describe(bucket, name)

    def _list(self, request: Request, bucket: str) -> Json:
        prefix, delimiter = request.query.get("prefix", ""), request.query.get("delimiter", "\0")
        rests = [
            name.removeprefix(prefix) for at, name in sorted(self._contents) if at == bucket and name.startswith(prefix)
        ]
        return {
            "items": [self._describe(bucket, prefix + rest) for rest in rests if delimiter not in rest],
            "prefixes": sorted(
                {prefix + rest.partition(delimiter)[0] + delimiter for rest in rests if delimiter in rest}
            ),
        }

    def _get(self, request: Request, bucket: str, name: str) -> Json | bytes:
        description = self._describe(bucket, name)
        return self._contents[bucket, name] if request.query.get("alt") == "media" else description

    def _delete(self, _: Request, bucket: str, name: str) -> Json:
        self._describe(bucket, name)
        del self._contents[bucket, name]
        return {}

    def _describe(self, bucket: str, name: str) -> Json:
        if (bucket, name) not in self._contents:
            raise ApiError("NOT_FOUND", f"No such object: {bucket}/{name}")
        content = self._contents[bucket, name]
        return {
            "bucket": bucket,
            "name": name,
            "size": str(len(content)),
            "generation": "1",
            "mediaLink": f"{self._url}/storage/b/{bucket}/o/{quote(name, safe='')}?alt=media",
            "timeCreated": timestamp(),
            "md5Hash": base64.b64encode(hashlib.md5(content).digest()).decode(),
        }
