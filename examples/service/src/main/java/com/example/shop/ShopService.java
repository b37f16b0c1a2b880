package com.example.shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Starts the service. Millrace's starter runs the pipeline along with it. */
@SpringBootApplication
public class ShopService {
  public static void main(String[] args) {
    SpringApplication.run(ShopService.class, args);
  }
}
