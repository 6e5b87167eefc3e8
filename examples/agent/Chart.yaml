apiVersion: v2
name: agent
description: A made-up monitoring add-on to try willrun on. Its images do not exist.
version: 1.0.0
