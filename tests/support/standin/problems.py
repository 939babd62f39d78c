"""The two ways in which the server says no."""


class HttpError(Exception):
    """Becomes an application/problem+json reply."""

    def __init__(self, status, title, detail):
        super().__init__(detail)
        self.status = status
        self.body = {"type": "about:blank", "title": title, "status": status, "detail": detail}


class ToolError(Exception):
    """Becomes an MCP result with `isError`."""


def invalid_parameter(detail):
    return HttpError(400, "Invalid parameter", detail)
