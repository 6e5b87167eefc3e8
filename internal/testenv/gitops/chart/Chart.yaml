apiVersion: v2
name: shop
description: A web service with the usual parts of a small chart.
version: 1.0.0
appVersion: 1.0.0
