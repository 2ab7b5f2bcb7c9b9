pipeline: ../copy-sources.yaml
activities: {Copy prices: fail}
expect: {status: Failed, activities: {Copy orders: Succeeded}}
