"""The calls with which `doctor` finds out what the bridge's account may do. Each gives an Answer, and none raises."""

from collections.abc import Callable
from typing import Any

from google.api_core.exceptions import GoogleAPICallError
from google.auth.exceptions import GoogleAuthError
from google.cloud import datacatalog_lineage_v1 as api
from google.cloud.datacatalog_lineage_v1.services.lineage.transports import LineageGrpcTransport

from bridge.dataplex.answers import Answer, Method
from bridge.dataplex.connection import Connection
from bridge.dataplex.lineage_api import answer_of

PROCESS_ID = "dataplex-bridge-doctor"


class AccessCheck:
    def __init__(self, connection: Connection) -> None:
        self._timeout = connection.timeout
        self._channel = connection.lineage_channel()
        self._client = api.LineageClient(transport=LineageGrpcTransport(channel=self._channel))
        project, location = connection.destination
        self._name = f"projects/{project}/locations/{location}/processes/{PROCESS_ID}"

    def close(self) -> None:
        self._channel.close()

    def read_process(self) -> Answer:
        """The producer role may get a process, and may not list or search."""
        return self._ask(Method.GET_PROCESS, self._client.get_process, api.GetProcessRequest(name=self._name))

    def write_process(self) -> Answer:
        origin = api.Origin(source_type=api.Origin.SourceType.CUSTOM, name="dataplex-bridge")
        process = api.Process(name=self._name, display_name="dataplex-bridge doctor", origin=origin)
        request = api.UpdateProcessRequest(process=process, allow_missing=True)
        return self._ask(Method.UPDATE_PROCESS, self._client.update_process, request)

    def delete_absent_links(self) -> Answer:
        request = api.DeleteLineageEventRequest(name=f"{self._name}/runs/none/lineageEvents/none", allow_missing=True)
        return self._ask(Method.DELETE_LINEAGE_EVENT, self._client.delete_lineage_event, request)

    def delete_process(self) -> Answer:
        return self._ask(Method.DELETE_PROCESS, self._client.delete_process, api.DeleteProcessRequest(name=self._name))

    def _ask(self, method: Method, send: Callable[..., object], request: object) -> Answer:
        return ask(method, send, request, self._timeout)[0]


def ask(method: Method, send: Callable[..., Any], request: object, timeout: float) -> tuple[Answer, Any]:
    """Also gives the reply, or None."""
    try:
        return Answer(method), send(request=request, timeout=timeout, retry=None)
    except (GoogleAPICallError, GoogleAuthError) as error:
        return answer_of(method, error), None
