apiVersion: v2
name: shop
description: A chart with a helper, a migration and a pre-delete hook, all run by windlass
version: 1.0.0
