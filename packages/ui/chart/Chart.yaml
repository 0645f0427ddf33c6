apiVersion: v2
name: headway-ui
description: Headway's web page for a team, behind their own login proxy. It has no rights of its own.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.32.0-0"
