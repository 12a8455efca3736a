"""The routes and pages behind the SDKs' `client.auth`."""
