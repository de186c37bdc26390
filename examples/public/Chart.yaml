apiVersion: v2
name: public
description: What the hooks of six public charts do, as hook files
version: 0.1.0
